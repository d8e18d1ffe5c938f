SELECT count(c_custkey), count(o_orderkey)
FROM customer FULL JOIN (SELECT *
FROM orders WHERE o_totalprice > 100000) ON c_custkey = o_custkey
