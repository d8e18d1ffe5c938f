SELECT sum(round(l_extendedprice * (1 + l_tax), 1)), sum(floor(l_extendedprice / l_quantity)) FROM lineitem
