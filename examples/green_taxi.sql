-- Copies New York's green taxi trips into a table, turning text into timestamps.
-- Send a month of the Taxi and Limousine Commission's trip records with:
--   pgweir produce green-trips green_tripdata_2025-10.parquet

-- Numbers may come as strings, and "" is NULL. Fields not named here are skipped.
CREATE TABLE green_trips (
  VendorID INT,
  lpep_pickup_datetime STRING,
  lpep_dropoff_datetime STRING,
  store_and_fwd_flag STRING,
  RatecodeID INT,
  PULocationID INT,
  DOLocationID INT,
  passenger_count INT,
  trip_distance DOUBLE,
  fare_amount DOUBLE,
  extra DOUBLE,
  mta_tax DOUBLE,
  tip_amount DOUBLE,
  tolls_amount DOUBLE,
  ehail_fee DOUBLE,
  improvement_surcharge DOUBLE,
  total_amount DOUBLE,
  payment_type INT,
  trip_type INT,
  congestion_surcharge DOUBLE
) WITH (
  'connector' = 'kafka',
  'topic' = 'green-trips',
  'properties.bootstrap.servers' = 'redpanda:29092',
  'scan.startup.mode' = 'earliest-offset',
  'format' = 'json'
);

CREATE TABLE green_taxi_trips (
  VendorID INT,
  lpep_pickup_datetime TIMESTAMP(3),
  lpep_dropoff_datetime TIMESTAMP(3),
  store_and_fwd_flag STRING,
  RatecodeID INT,
  PULocationID INT,
  DOLocationID INT,
  passenger_count INT,
  trip_distance DOUBLE,
  fare_amount DOUBLE,
  extra DOUBLE,
  mta_tax DOUBLE,
  tip_amount DOUBLE,
  tolls_amount DOUBLE,
  ehail_fee DOUBLE,
  improvement_surcharge DOUBLE,
  total_amount DOUBLE,
  payment_type INT,
  trip_type INT,
  congestion_surcharge DOUBLE
) WITH (
  'connector' = 'jdbc',
  'url' = 'jdbc:postgresql://postgres:5432/postgres',
  'table-name' = 'green_taxi_trips',
  'username' = 'postgres',
  'password' = 'postgres'
);

INSERT INTO green_taxi_trips
SELECT
  VendorID,
  TO_TIMESTAMP(lpep_pickup_datetime, 'yyyy-MM-dd HH:mm:ss'),
  TO_TIMESTAMP(lpep_dropoff_datetime, 'yyyy-MM-dd HH:mm:ss'),
  store_and_fwd_flag, RatecodeID, PULocationID, DOLocationID, passenger_count, trip_distance,
  fare_amount, extra, mta_tax, tip_amount, tolls_amount, ehail_fee, improvement_surcharge, total_amount,
  payment_type, trip_type, congestion_surcharge
FROM green_trips;
