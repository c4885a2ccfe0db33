SELECT * FROM lineitem ORDER BY l_orderkey DESC, l_linenumber DESC LIMIT 12;
