SELECT sum(l_quantity)
FROM (SELECT l_quantity, row_number() OVER (PARTITION BY l_orderkey ORDER BY l_shipdate, l_linenumber) AS n
FROM lineitem) WHERE n = 1
