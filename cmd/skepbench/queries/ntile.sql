SELECT tile, sum(o_totalprice)
FROM (SELECT o_totalprice, ntile(10) OVER (ORDER BY o_totalprice, o_orderkey) AS tile
FROM orders)
GROUP BY tile
