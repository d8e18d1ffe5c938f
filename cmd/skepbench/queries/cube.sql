SELECT l_returnflag, l_linestatus, l_shipmode, sum(l_quantity), avg(l_discount)
FROM lineitem
GROUP BY CUBE (l_returnflag, l_linestatus, l_shipmode)
