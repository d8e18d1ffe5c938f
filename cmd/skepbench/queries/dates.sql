SELECT quarter(l_shipdate) AS q, avg(datediff(l_receiptdate, l_commitdate)), max(last_day(l_shipdate))
FROM lineitem
GROUP BY q
