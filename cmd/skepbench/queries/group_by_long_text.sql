SELECT count(*), max(n)
FROM (SELECT l_comment, l_shipmode, l_returnflag, count(*) AS n
FROM lineitem
GROUP BY l_comment, l_shipmode, l_returnflag)
