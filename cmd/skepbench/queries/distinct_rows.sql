SELECT count(*) FROM (SELECT DISTINCT l_orderkey, l_shipmode, l_shipinstruct FROM lineitem)
