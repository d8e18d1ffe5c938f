SELECT l_shipmode, stddev(l_extendedprice), corr(l_quantity, l_extendedprice)
FROM lineitem
GROUP BY l_shipmode
