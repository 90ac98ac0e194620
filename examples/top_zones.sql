-- The three busiest pickup zones of each borough, hour by hour.
-- It looks zones up in a Postgres table, which you fill first. In psql, from
-- the Taxi and Limousine Commission's zone list:
--   CREATE TABLE zones (locationid integer PRIMARY KEY, borough text, zone text, service_zone text);
--   \copy zones FROM 'taxi_zone_lookup.csv' CSV HEADER

CREATE TABLE rides (
  PULocationID INT,
  DOLocationID INT,
  trip_distance DOUBLE,
  total_amount DOUBLE,
  tpep_pickup_datetime BIGINT, -- milliseconds since 1970
  pickup_time AS TO_TIMESTAMP_LTZ(tpep_pickup_datetime, 3),
  proc_time AS PROCTIME(),
  -- A window closes once a ride 5 seconds past its end has come.
  WATERMARK FOR pickup_time AS pickup_time - INTERVAL '5' SECOND
) WITH (
  'connector' = 'kafka',
  'topic' = 'rides',
  'properties.bootstrap.servers' = 'redpanda:29092',
  'scan.startup.mode' = 'earliest-offset',
  'format' = 'json'
);

CREATE TABLE zones (
  LocationID INT,
  Borough STRING,
  `Zone` STRING
) WITH (
  'connector' = 'jdbc',
  'url' = 'jdbc:postgresql://postgres:5432/postgres',
  'table-name' = 'zones',
  'username' = 'postgres',
  'password' = 'postgres'
);

CREATE TABLE top_zones (
  window_start TIMESTAMP(3),
  borough STRING,
  place BIGINT,
  `zone` STRING,
  num_trips BIGINT,
  PRIMARY KEY (window_start, borough, place) NOT ENFORCED
) WITH (
  'connector' = 'jdbc',
  'url' = 'jdbc:postgresql://postgres:5432/postgres',
  'table-name' = 'top_zones',
  'username' = 'postgres',
  'password' = 'postgres'
);

-- A lookup join reads the table as it is now, in batches and through a cache.
CREATE VIEW located_rides AS
SELECT r.pickup_time, z.Borough AS borough, z.`Zone` AS `zone`
FROM rides AS r
JOIN zones FOR SYSTEM_TIME AS OF r.proc_time AS z ON z.LocationID = r.PULocationID;

CREATE VIEW hourly_trips AS
SELECT window_start, window_end, borough, `zone`, COUNT(*) AS num_trips
FROM TABLE(TUMBLE(TABLE located_rides, DESCRIPTOR(pickup_time), INTERVAL '1' HOUR))
GROUP BY window_start, window_end, borough, `zone`;

-- A Top-N numbers the rows of each window, and keeps the first few.
INSERT INTO top_zones
SELECT window_start, borough, place, `zone`, num_trips
FROM (
  SELECT *, ROW_NUMBER() OVER (PARTITION BY window_start, window_end, borough ORDER BY num_trips DESC, `zone`) AS place
  FROM hourly_trips
)
WHERE place <= 3;
