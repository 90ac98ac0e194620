-- How many messages there are of each length.
CREATE TABLE lines (
  line STRING
) WITH (
  'connector' = 'kafka',
  'topic' = '${TOPIC}',
  'properties.bootstrap.servers' = '${KAFKA_BROKERS}',
  'scan.startup.mode' = 'earliest-offset',
  'format' = 'raw'
);

CREATE TABLE results (
  letters INT,
  messages BIGINT,
  PRIMARY KEY (letters) NOT ENFORCED
) WITH (
  'connector' = 'jdbc',
  'url' = '${JDBC_URL}',
  'table-name' = 'results'
);

INSERT INTO results
SELECT CHAR_LENGTH(line), COUNT(*) FROM lines GROUP BY CHAR_LENGTH(line);
