-- Trips and revenue by pickup zone in 10-second windows: short enough to watch
-- rows appear, and late rides correct them. In psql:
--   SELECT * FROM live_revenue ORDER BY window_start DESC LIMIT 20 \watch 1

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

-- With a primary key, a correction updates its row in place.
CREATE TABLE live_revenue (
  window_start TIMESTAMP(3),
  PULocationID INT,
  num_trips BIGINT,
  total_revenue DOUBLE,
  PRIMARY KEY (window_start, PULocationID) NOT ENFORCED
) WITH (
  'connector' = 'jdbc',
  'url' = 'jdbc:postgresql://postgres:5432/postgres',
  'table-name' = 'live_revenue',
  'username' = 'postgres',
  'password' = 'postgres'
);

-- TUMBLE cuts time into windows that don't overlap. Grouped by window_start and
-- window_end, a row appears when its window closes. Grouped by window_start
-- alone, it would appear at once and grow.
INSERT INTO live_revenue
SELECT window_start, PULocationID, COUNT(*) AS num_trips, SUM(total_amount) AS total_revenue
FROM TABLE(TUMBLE(TABLE rides, DESCRIPTOR(pickup_time), INTERVAL '10' SECOND))
GROUP BY window_start, window_end, PULocationID;
