SELECT l_shipmode, l_shipinstruct, count(DISTINCT l_partkey), count(DISTINCT l_suppkey)
FROM lineitem
GROUP BY l_shipmode, l_shipinstruct
