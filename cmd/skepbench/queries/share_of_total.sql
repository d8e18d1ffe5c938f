SELECT max(part)
FROM (SELECT l_extendedprice / sum(l_extendedprice) OVER (PARTITION BY l_partkey) AS part
FROM lineitem)
