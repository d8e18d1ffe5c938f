-- The path is relative to the folder in which the server was started.
CREATE TEMPORARY VIEW sales
USING csv OPTIONS (path 'examples/sales.csv', header 'true', inferSchema 'true');

SELECT shop, sum(quantity * price) AS revenue FROM sales GROUP BY shop ORDER BY revenue DESC;
