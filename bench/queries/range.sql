SELECT count(*) AS line_count, sum(l_quantity) AS quantity FROM lineitem WHERE l_orderkey >= 400000 AND l_orderkey < 412000;
