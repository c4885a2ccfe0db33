SELECT * FROM lineitem ORDER BY l_extendedprice DESC, l_orderkey DESC, l_linenumber LIMIT 12;
