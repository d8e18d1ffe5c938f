SELECT max(md5(o_comment)) FROM orders
