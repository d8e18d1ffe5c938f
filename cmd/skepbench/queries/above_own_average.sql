SELECT count(*)
FROM orders a WHERE o_totalprice > (SELECT avg(o_totalprice)
FROM orders b WHERE b.o_custkey = a.o_custkey)
