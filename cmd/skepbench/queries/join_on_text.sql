SELECT count(*) FROM orders a JOIN orders b ON a.o_comment = b.o_comment
