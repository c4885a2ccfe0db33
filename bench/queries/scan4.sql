SELECT sum(l_extendedprice) AS price, sum(l_quantity) AS quantity, sum(l_tax) AS tax, min(l_receiptdate) AS earliest
FROM lineitem;
