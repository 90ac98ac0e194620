-- Taxi rides in Protobuf.
CREATE TABLE rides (
  pickup_zone INT NOT NULL,
  dropoff_zone INT NOT NULL,
  miles DOUBLE NOT NULL,
  total DOUBLE NOT NULL,
  picked_up BIGINT NOT NULL,
  ts AS TO_TIMESTAMP_LTZ(picked_up, 3),
  WATERMARK FOR ts AS ts - INTERVAL '5' SECOND
) WITH (
  'connector' = 'kafka',
  'topic' = '${TOPIC}',
  'properties.bootstrap.servers' = '${KAFKA_BROKERS}',
  'scan.startup.mode' = 'earliest-offset',
  'format' = 'protobuf',
  'protobuf.message-class-name' = 'Ride',
  'protobuf.file' = 'bench/jobs/formats/ride.proto'
);
