SELECT count(*) AS line_count FROM lineitem;
