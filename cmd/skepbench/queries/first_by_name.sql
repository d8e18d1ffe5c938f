SELECT sum(o_totalprice)
FROM (SELECT o_totalprice, row_number() OVER (PARTITION BY o_custkey ORDER BY o_clerk, o_orderkey) AS n
FROM orders) WHERE n = 1
