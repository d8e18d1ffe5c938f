SELECT l_returnflag, percentile_cont(0.9) WITHIN GROUP (ORDER BY l_extendedprice)
FROM lineitem
GROUP BY l_returnflag
