SELECT sum(carried)
FROM (SELECT last_value(CASE WHEN o_orderpriority = '1-URGENT' THEN o_totalprice END) IGNORE NULLS OVER (PARTITION BY o_clerk ORDER BY o_orderkey) AS carried
FROM orders)
