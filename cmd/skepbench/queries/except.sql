SELECT count(*)
FROM (SELECT l_partkey, l_suppkey
FROM lineitem WHERE l_shipmode = 'AIR'
EXCEPT SELECT l_partkey, l_suppkey
FROM lineitem WHERE l_shipmode = 'RAIL')
