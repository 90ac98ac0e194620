-- Trips and revenue by hour and borough, which a Postgres table gives for each zone.
CREATE TABLE rides (
  PULocationID INT,
  DOLocationID INT,
  trip_distance DOUBLE,
  total_amount DOUBLE,
  tpep_pickup_datetime BIGINT,
  ts AS TO_TIMESTAMP_LTZ(tpep_pickup_datetime, 3),
  seen AS PROCTIME(),
  WATERMARK FOR ts AS ts - INTERVAL '5' SECOND
) WITH (
  'connector' = 'kafka',
  'topic' = '${TOPIC}',
  'properties.bootstrap.servers' = '${KAFKA_BROKERS}',
  'scan.startup.mode' = 'earliest-offset',
  'format' = 'json'
);

CREATE TABLE zones (
  zone_id INT,
  borough STRING,
  PRIMARY KEY (zone_id) NOT ENFORCED
) WITH (
  'connector' = 'jdbc',
  'url' = '${JDBC_URL}',
  'table-name' = 'zones'
);

CREATE TABLE results (
  window_start TIMESTAMP(3),
  borough STRING,
  trips BIGINT,
  revenue DOUBLE,
  PRIMARY KEY (window_start, borough) NOT ENFORCED
) WITH (
  'connector' = 'jdbc',
  'url' = '${JDBC_URL}',
  'table-name' = 'results'
);

CREATE VIEW located AS
SELECT r.ts, r.total_amount, z.borough
FROM rides AS r JOIN zones FOR SYSTEM_TIME AS OF r.seen AS z ON r.PULocationID = z.zone_id;

INSERT INTO results
SELECT window_start, borough, COUNT(*), SUM(total_amount)
FROM TABLE(TUMBLE(TABLE located, DESCRIPTOR(ts), INTERVAL '1' HOUR))
GROUP BY window_start, window_end, borough;
