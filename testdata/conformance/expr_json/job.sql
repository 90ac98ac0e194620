-- Reading and making JSON text.
CREATE TABLE events (
  id INT,
  doc STRING,
  v DOUBLE
) WITH (
  'connector' = 'kafka',
  'topic' = '${TOPIC}',
  'properties.bootstrap.servers' = '${KAFKA_BROKERS}',
  'scan.startup.mode' = 'earliest-offset',
  'format' = 'json'
);

CREATE TABLE result_rows (
  id INT,
  c1 STRING,
  c2 INT,
  c3 BOOLEAN,
  c4 STRING,
  c5 STRING,
  c6 BOOLEAN,
  c7 STRING,
  c8 BOOLEAN,
  c9 STRING,
  c10 STRING,
  c11 STRING,
  c12 STRING,
  c13 STRING
) WITH (
  'connector' = 'jdbc',
  'url' = '${JDBC_URL}',
  'table-name' = 'result_rows'
);

INSERT INTO result_rows
SELECT
  id,
  JSON_VALUE(doc, '$.a.b[1]') AS c1,
  JSON_VALUE(doc, '$.n' RETURNING INTEGER) AS c2,
  JSON_VALUE(doc, '$.t' RETURNING BOOLEAN) AS c3,
  JSON_VALUE(doc, 'lax $.s' DEFAULT 'none' ON EMPTY) AS c4,
  JSON_VALUE(doc, 'strict $.s' DEFAULT 'bad' ON ERROR) AS c5,
  JSON_EXISTS(doc, '$.a.b') AS c6,
  JSON_QUERY(doc, '$.a.b') AS c7,
  doc IS JSON AS c8,
  JSON_STRING(v) AS c9,
  JSON_STRING(MAP['b', id, 'a', 2]) AS c10,
  JSON_OBJECT('id' VALUE id, 'v' VALUE v, KEY 'doc' VALUE doc) AS c11,
  JSON_OBJECT('v' VALUE v, 'list' VALUE JSON_ARRAY(id, v) ABSENT ON NULL) AS c12,
  JSON_ARRAY(v, JSON_OBJECT('on' VALUE TIMESTAMP '2024-05-01 12:00:00.250'), 2.50, ARRAY[id] NULL ON NULL) AS c13
FROM events;
