SELECT o_orderkey FROM orders ORDER BY o_comment, o_orderkey LIMIT 100
