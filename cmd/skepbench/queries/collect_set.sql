SELECT sum(size(modes)) FROM (SELECT collect_set(l_shipmode) AS modes FROM lineitem GROUP BY l_orderkey)
