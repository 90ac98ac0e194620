-- One row for each visit to a site: a user's clicks, until 30 minutes pass without one.
-- A message looks like {"user_id": "u1", "page": "/pricing", "clicked_at": "2026-01-05 09:30:00"}.

CREATE TABLE clicks (
  user_id STRING,
  page STRING,
  clicked_at TIMESTAMP(3),
  WATERMARK FOR clicked_at AS clicked_at - INTERVAL '10' SECOND
) WITH (
  'connector' = 'kafka',
  'topic' = 'clicks',
  'properties.bootstrap.servers' = 'redpanda:29092',
  'scan.startup.mode' = 'earliest-offset',
  'format' = 'json'
);

CREATE TABLE user_sessions (
  user_id STRING,
  session_start TIMESTAMP(3),
  session_end TIMESTAMP(3),
  clicks BIGINT,
  pages BIGINT,
  landing_page STRING,
  PRIMARY KEY (user_id, session_start) NOT ENFORCED
) WITH (
  'connector' = 'jdbc',
  'url' = 'jdbc:postgresql://postgres:5432/postgres',
  'table-name' = 'user_sessions',
  'username' = 'postgres',
  'password' = 'postgres'
);

-- PARTITION BY gives each user sessions of their own. A late click that
-- bridges two sessions merges their rows into one.
INSERT INTO user_sessions
SELECT user_id, window_start, window_end, COUNT(*), COUNT(DISTINCT page), FIRST_VALUE(page)
FROM TABLE(SESSION(TABLE clicks PARTITION BY user_id, DESCRIPTOR(clicked_at), INTERVAL '30' MINUTE))
GROUP BY user_id, window_start, window_end;
