SELECT sum(best)
FROM (SELECT max(o_totalprice) OVER (PARTITION BY o_clerk ORDER BY o_orderkey ROWS BETWEEN 20 PRECEDING AND CURRENT ROW) AS best
FROM orders)
