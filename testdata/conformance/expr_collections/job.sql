-- Reading ARRAY, MAP and ROW, nested in one another.
CREATE TABLE events (
  id INT,
  tags ARRAY<STRING>,
  scores MAP<STRING, INT>,
  cart ROW<owner STRING, items ARRAY<ROW<sku STRING, price DOUBLE>>>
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
  c2 STRING,
  c3 INT,
  c4 INT,
  c5 INT,
  c6 STRING,
  c7 DOUBLE,
  c8 STRING,
  c9 BOOLEAN,
  c10 STRING,
  c11 STRING,
  c12 STRING,
  c13 INT,
  c14 BOOLEAN
) WITH (
  'connector' = 'jdbc',
  'url' = '${JDBC_URL}',
  'table-name' = 'result_rows'
);

INSERT INTO result_rows
SELECT
  id,
  tags[2] AS c1,
  tags[id] AS c2,
  CARDINALITY(tags) AS c3,
  scores['a'] AS c4,
  CARDINALITY(scores) AS c5,
  cart.owner AS c6,
  events.cart.items[1].price AS c7,
  cart.items[2].sku AS c8,
  ARRAY_CONTAINS(tags, 'y') AS c9,
  ARRAY_JOIN(ARRAY_DISTINCT(tags), '+', '?') AS c10,
  CAST(tags AS STRING) AS c11,
  CAST(cart AS STRING) AS c12,
  MAP['one', 1, 'id', id]['id'] AS c13,
  cart IS NULL AS c14
FROM events;
