SELECT min(l_shipdate), max(l_shipdate), min(l_extendedprice), max(l_extendedprice) FROM lineitem
