CREATE DATABASE past;

CREATE TABLE past.crossing (id INT, dt STRING, v INT, PRIMARY KEY (id) NOT ENFORCED)
PARTITIONED BY (dt) WITH ('bucket'='-1');

INSERT INTO past.crossing VALUES (1,'a',1),(2,'a',2),(3,'b',3);

INSERT INTO past.crossing VALUES (1,'b',10),(4,'c',4);

INSERT INTO past.crossing VALUES (1,'a',100),(3,'c',30);

CREATE TABLE past.postponed (id INT, dt STRING, v INT, PRIMARY KEY (id, dt) NOT ENFORCED)
PARTITIONED BY (dt) WITH ('bucket'='-2', 'postpone.batch-write-fixed-bucket'='false', 'postpone.default-bucket-num'='2');

INSERT INTO past.postponed VALUES (1,'a',1),(2,'a',2),(3,'b',3),(5,'a',5);

CALL sys.compact(`table` => 'past.postponed');

INSERT INTO past.postponed VALUES (1,'a',10),(4,'c',4);
