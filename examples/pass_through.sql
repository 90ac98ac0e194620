-- Copies each taxi ride from Kafka into a Postgres table, exactly once.
--
-- The addresses are those inside compose.yaml. Anywhere else, override them:
--   pgweir run examples/pass_through.sql --kafka localhost:9092 --postgres postgres://...

-- A kafka table names the fields to read from each JSON message.
CREATE TABLE rides (
  PULocationID INT,
  DOLocationID INT,
  trip_distance DOUBLE,
  total_amount DOUBLE,
  tpep_pickup_datetime BIGINT -- milliseconds since 1970
) WITH (
  'connector' = 'kafka',
  'topic' = 'rides',
  'properties.bootstrap.servers' = 'redpanda:29092',
  'scan.startup.mode' = 'earliest-offset',
  'format' = 'json'
);

-- A jdbc table is a table in Postgres. pgweir creates it if it is missing.
CREATE TABLE processed_rides (
  PULocationID INT,
  DOLocationID INT,
  trip_distance DOUBLE,
  total_amount DOUBLE,
  pickup_datetime TIMESTAMP(3)
) WITH (
  'connector' = 'jdbc',
  'url' = 'jdbc:postgresql://postgres:5432/postgres',
  'table-name' = 'processed_rides',
  'username' = 'postgres',
  'password' = 'postgres'
);

-- The selected values fill the table's columns by position.
INSERT INTO processed_rides
SELECT PULocationID, DOLocationID, trip_distance, total_amount, TO_TIMESTAMP_LTZ(tpep_pickup_datetime, 3)
FROM rides;
