SELECT count(DISTINCT concat(l_shipmode, '-', CAST(l_suppkey AS STRING))) FROM lineitem
