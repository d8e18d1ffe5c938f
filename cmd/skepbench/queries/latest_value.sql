SELECT sum(latest) FROM (SELECT max_by(o_totalprice, o_orderkey) AS latest FROM orders GROUP BY o_custkey)
