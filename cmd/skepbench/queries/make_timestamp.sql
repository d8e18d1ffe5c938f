SELECT max(make_timestamp(year(l_shipdate), month(l_shipdate), day(l_shipdate), l_linenumber, l_suppkey % 60, 0))
FROM lineitem
