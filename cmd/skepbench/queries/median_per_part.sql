SELECT sum(m) FROM (SELECT median(l_quantity) AS m FROM lineitem GROUP BY l_partkey)
