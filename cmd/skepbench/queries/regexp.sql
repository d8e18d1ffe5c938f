SELECT count(*) FROM orders WHERE regexp_like(o_comment, '(quick|slow)ly [a-z]+ (ideas|foxes)')
