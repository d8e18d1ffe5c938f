SELECT count(*), sum(l_quantity)
FROM lineitem JOIN orders ON l_orderkey = o_orderkey WHERE o_orderpriority = '1-URGENT' OR l_shipmode = 'AIR'
