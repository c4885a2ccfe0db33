CREATE DATABASE flink;

USE flink;

CREATE TEMPORARY TABLE numbers (n BIGINT)
WITH ('connector' = 'datagen', 'rows-per-second' = '2000', 'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '8000');

CREATE TEMPORARY VIEW events AS
SELECT n, CAST(n % 3 AS STRING) AS part, n * 7 % 701 AS k, CAST(n / 100.0 AS DECIMAL(12, 2)) AS amount,
  TO_TIMESTAMP_LTZ(1700000000000 + n * 1234, 3) AS seen, IF(n % 9 = 0, CAST(NULL AS STRING), CONCAT('note ', CAST(n AS STRING))) AS note
FROM numbers;

-- Groups enter and leave the HAVING clause, so the stream has updates and deletes.
CREATE TEMPORARY VIEW totals AS
SELECT part, k, count(*) AS events, sum(amount) AS amount, max(seen) AS seen, max(note) AS note
FROM events GROUP BY part, k HAVING count(*) % 3 <> 0;

CREATE TABLE log (n BIGINT, part STRING, k BIGINT, amount DECIMAL(12, 2), seen TIMESTAMP_LTZ(3), note STRING) PARTITIONED BY (part);

CREATE TABLE merged (
  part STRING, k BIGINT, events BIGINT, amount DECIMAL(38, 2), seen TIMESTAMP_LTZ(3), note STRING, PRIMARY KEY (part, k) NOT ENFORCED
) PARTITIONED BY (part) WITH ('bucket' = '2', 'changelog-producer' = 'input');

CREATE TABLE vectors (
  part STRING, k BIGINT, events BIGINT, amount DECIMAL(38, 2), seen TIMESTAMP_LTZ(3), note STRING, PRIMARY KEY (part, k) NOT ENFORCED
) PARTITIONED BY (part) WITH ('bucket' = '2', 'deletion-vectors.enabled' = 'true', 'changelog-producer' = 'lookup');

CREATE TABLE dynamic_buckets (
  part STRING, k BIGINT, events BIGINT, amount DECIMAL(38, 2), seen TIMESTAMP_LTZ(3), note STRING, PRIMARY KEY (part, k) NOT ENFORCED
) WITH ('dynamic-bucket.target-row-num' = '400');

EXECUTE STATEMENT SET BEGIN
  INSERT INTO log SELECT * FROM events;
  INSERT INTO merged SELECT * FROM totals;
  INSERT INTO vectors SELECT * FROM totals;
  INSERT INTO dynamic_buckets SELECT * FROM totals;
END;
