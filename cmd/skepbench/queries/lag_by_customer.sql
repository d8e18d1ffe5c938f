SELECT avg(datediff(o_orderdate, before))
FROM (SELECT o_orderdate, lag(o_orderdate) OVER (PARTITION BY o_custkey ORDER BY o_orderdate, o_orderkey) AS before
FROM orders)
