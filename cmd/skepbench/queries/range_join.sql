SELECT count(*) FROM supplier JOIN customer ON c_acctbal BETWEEN s_acctbal AND s_acctbal + 5
