SELECT count(*) AS line_count, sum(l_extendedprice) AS price
FROM orders JOIN lineitem ON o_orderkey = l_orderkey
WHERE o_custkey = 11002;
