SELECT count(*) FROM orders WHERE o_comment ILIKE '%Pending Deposits%'
