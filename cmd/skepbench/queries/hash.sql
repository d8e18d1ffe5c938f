SELECT max(hash(l_orderkey, l_partkey, l_shipmode)) FROM lineitem
