SELECT sum(l_extendedprice - before)
FROM (SELECT l_extendedprice, lag(l_extendedprice) OVER (PARTITION BY l_orderkey ORDER BY l_linenumber) AS before
FROM lineitem)
