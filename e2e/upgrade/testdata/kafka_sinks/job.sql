-- Late events correct some rows, and take others back.
CREATE TABLE upserts (window_start TIMESTAMP(3), k STRING, n BIGINT, PRIMARY KEY (window_start, k) NOT ENFORCED) WITH (
  'connector' = 'upsert-kafka', 'topic' = '${UPSERTS}', 'properties.bootstrap.servers' = 'kafka:9092', 'key.format' = 'json', 'value.format' = 'json'
);
INSERT INTO upserts
SELECT window_start, k, COUNT(*) FROM tumbling GROUP BY window_start, window_end, k HAVING COUNT(*) < 4;

CREATE TABLE copies (id INT, k STRING) WITH (
  'connector' = 'kafka', 'topic' = '${COPIES}', 'properties.bootstrap.servers' = 'kafka:9092', 'format' = 'json'
);
INSERT INTO copies
SELECT id, k FROM events;

CREATE TABLE windows (window_start TIMESTAMP(3), k STRING, n BIGINT) WITH (
  'connector' = 'kafka', 'topic' = '${WINDOWS}', 'properties.bootstrap.servers' = 'kafka:9092', 'format' = 'json'
);
INSERT INTO windows
SELECT window_start, k, COUNT(*) FROM tumbling WHERE NOT late GROUP BY window_start, window_end, k;
