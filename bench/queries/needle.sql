SELECT * FROM lineitem WHERE l_partkey = 17389;
