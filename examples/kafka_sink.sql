-- Sends each hour's trips by zone to a Kafka topic. A late ride sends the corrected
-- row under the same key. Postgres keeps the state, and needs wal_level = logical.
--
--   pgweir run examples/kafka_sink.sql --kafka localhost:9092 --postgres postgres://...

CREATE TABLE rides (
  PULocationID INT,
  tpep_pickup_datetime BIGINT,
  pickup_time AS TO_TIMESTAMP_LTZ(tpep_pickup_datetime, 3),
  WATERMARK FOR pickup_time AS pickup_time - INTERVAL '5' SECOND
) WITH (
  'connector' = 'kafka',
  'topic' = 'rides',
  'properties.bootstrap.servers' = 'redpanda:29092',
  'scan.startup.mode' = 'earliest-offset',
  'format' = 'json'
);

-- The primary key becomes the records' key.
CREATE TABLE hourly_trips (
  window_start TIMESTAMP(3),
  zone INT,
  num_trips BIGINT,
  PRIMARY KEY (window_start, zone) NOT ENFORCED
) WITH (
  'connector' = 'upsert-kafka',
  'topic' = 'hourly-trips',
  'properties.bootstrap.servers' = 'redpanda:29092',
  'key.format' = 'json',
  'value.format' = 'json'
);

INSERT INTO hourly_trips
SELECT window_start, PULocationID, COUNT(*)
FROM TABLE(TUMBLE(TABLE rides, DESCRIPTOR(pickup_time), INTERVAL '1' HOUR))
GROUP BY window_start, window_end, PULocationID;
