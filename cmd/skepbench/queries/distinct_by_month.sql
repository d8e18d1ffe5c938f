SELECT date_trunc('month', o_orderdate) AS month, count(DISTINCT o_custkey), count(DISTINCT o_clerk)
FROM orders
GROUP BY month
