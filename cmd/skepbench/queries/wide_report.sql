SELECT c_name, c_address, c_phone, p_name, sum(l_quantity) AS n
FROM customer JOIN orders ON c_custkey = o_custkey JOIN lineitem ON l_orderkey = o_orderkey JOIN part ON p_partkey = l_partkey WHERE o_orderdate >= DATE '1998-01-01'
GROUP BY c_name, c_address, c_phone, p_name ORDER BY n DESC, c_name, p_name LIMIT 10
