SELECT max(get_json_object(concat('{"a": {"b": "', o_clerk, '"}}'), '$.a.b')) FROM orders
