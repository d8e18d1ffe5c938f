SELECT max(pow(l_quantity, l_discount + l_extendedprice / 100000)) FROM lineitem
