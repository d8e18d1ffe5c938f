SELECT max(length(to_json(named_struct('key', o_orderkey, 'clerk', o_clerk)))) FROM orders
