SELECT max(length(replace(upper(trim(o_comment)), 'THE', ''))) FROM orders
