SELECT year(l_shipdate) AS y, sum(CASE WHEN l_shipmode = 'AIR' THEN l_quantity END), sum(CASE WHEN l_shipmode = 'RAIL' THEN l_quantity END), sum(CASE WHEN l_shipmode = 'SHIP' THEN l_quantity END)
FROM lineitem
GROUP BY y
