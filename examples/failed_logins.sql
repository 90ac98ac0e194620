-- Finds the logins that succeeded after three or more failures in a row, all within 10 minutes.
-- A message looks like {"user_name": "u1", "ok": false, "tried_at": "2026-01-05 09:30:00"}.

CREATE TABLE logins (
  user_name STRING,
  ok BOOLEAN,
  tried_at TIMESTAMP(3),
  WATERMARK FOR tried_at AS tried_at - INTERVAL '10' SECOND
) WITH (
  'connector' = 'kafka',
  'topic' = 'logins',
  'properties.bootstrap.servers' = 'redpanda:29092',
  'scan.startup.mode' = 'earliest-offset',
  'format' = 'json'
);

CREATE TABLE suspicious_logins (
  user_name STRING,
  first_failed_at TIMESTAMP(3),
  succeeded_at TIMESTAMP(3),
  failures BIGINT
) WITH (
  'connector' = 'jdbc',
  'url' = 'jdbc:postgresql://postgres:5432/postgres',
  'table-name' = 'suspicious_logins',
  'username' = 'postgres',
  'password' = 'postgres'
);

-- A login that arrives late can complete a match, or break one up. The table follows.
INSERT INTO suspicious_logins
SELECT user_name, first_failed_at, succeeded_at, failures
FROM logins MATCH_RECOGNIZE (
  PARTITION BY user_name
  ORDER BY tried_at
  MEASURES
    FIRST(failure.tried_at) AS first_failed_at,
    success.tried_at AS succeeded_at,
    COUNT(failure.tried_at) AS failures
  ONE ROW PER MATCH
  AFTER MATCH SKIP PAST LAST ROW
  PATTERN (failure{3,} success) WITHIN INTERVAL '10' MINUTE
  DEFINE
    failure AS NOT failure.ok,
    success AS success.ok
);
