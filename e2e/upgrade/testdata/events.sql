-- Begins every job file.
CREATE TABLE events (
  id INT, late BOOLEAN, k STRING, v INT, price DECIMAL(10, 2), visitor STRING, ts TIMESTAMP(3),
  proc_time AS PROCTIME(),
  WATERMARK FOR ts AS ts - INTERVAL '5' SECOND
) WITH (
  'connector' = 'kafka', 'topic' = '${EVENTS}', 'properties.bootstrap.servers' = 'kafka:9092',
  'scan.startup.mode' = 'earliest-offset', 'format' = 'json', 'json.timestamp-format.standard' = 'ISO-8601'
);
CREATE VIEW tumbling AS SELECT * FROM TUMBLE(TABLE events, DESCRIPTOR(ts), INTERVAL '1' MINUTE);

