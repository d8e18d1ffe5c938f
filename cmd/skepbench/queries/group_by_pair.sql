SELECT count(*), max(n)
FROM (SELECT l_partkey, l_suppkey, sum(l_quantity) AS n
FROM lineitem
GROUP BY l_partkey, l_suppkey)
