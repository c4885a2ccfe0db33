SELECT * FROM lineitem WHERE l_orderkey = 412003;
