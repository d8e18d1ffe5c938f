SELECT date_format(l_shipdate, 'yyyy-MM') AS month, count(*) FROM lineitem GROUP BY month
