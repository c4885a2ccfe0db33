SELECT o_orderstatus, sum(l_extendedprice) AS price
FROM orders JOIN lineitem ON o_orderkey = l_orderkey
GROUP BY o_orderstatus;
