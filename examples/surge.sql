-- Surge detection: every minute, the zones with at least 10 pickups in the last 5 minutes.

CREATE TABLE rides (
  PULocationID INT,
  DOLocationID INT,
  trip_distance DOUBLE,
  total_amount DOUBLE,
  tpep_pickup_datetime BIGINT, -- milliseconds since 1970
  pickup_time AS TO_TIMESTAMP_LTZ(tpep_pickup_datetime, 3),
  -- A window closes once a ride 5 seconds past its end has come.
  WATERMARK FOR pickup_time AS pickup_time - INTERVAL '5' SECOND
) WITH (
  'connector' = 'kafka',
  'topic' = 'rides',
  'properties.bootstrap.servers' = 'redpanda:29092',
  'scan.startup.mode' = 'earliest-offset',
  'format' = 'json'
);

CREATE TABLE surges (
  window_start TIMESTAMP(3),
  window_end TIMESTAMP(3),
  PULocationID INT,
  num_trips BIGINT,
  average_fare DOUBLE,
  PRIMARY KEY (window_start, PULocationID) NOT ENFORCED
) WITH (
  'connector' = 'jdbc',
  'url' = 'jdbc:postgresql://postgres:5432/postgres',
  'table-name' = 'surges',
  'username' = 'postgres',
  'password' = 'postgres'
);

-- HOP takes the slide and then the size. Its windows overlap, so each ride is in five.
INSERT INTO surges
SELECT window_start, window_end, PULocationID, COUNT(*), ROUND(AVG(total_amount), 2)
FROM TABLE(HOP(TABLE rides, DESCRIPTOR(pickup_time), INTERVAL '1' MINUTE, INTERVAL '5' MINUTE))
GROUP BY window_start, window_end, PULocationID
HAVING COUNT(*) >= 10;
