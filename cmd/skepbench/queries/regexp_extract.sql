SELECT regexp_extract(o_comment, '([a-z]+)ly', 1) AS word, count(*) AS n
FROM orders
GROUP BY word ORDER BY n DESC, word LIMIT 10
