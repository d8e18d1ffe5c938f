SELECT split_part(l_comment, ' ', 2) AS word, count(*) AS n
FROM lineitem
GROUP BY word ORDER BY n DESC, word LIMIT 10
