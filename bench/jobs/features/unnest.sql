-- How often each part of a URL is seen in an hour.
CREATE VIEW parts AS
SELECT b.ts, u.part FROM bids AS b CROSS JOIN UNNEST(SPLIT(b.url, '/')) AS u (part);

CREATE TABLE results (
  window_start TIMESTAMP(3),
  part STRING,
  bids BIGINT
) WITH (
  'connector' = 'jdbc',
  'url' = '${JDBC_URL}',
  'table-name' = 'results'
);

INSERT INTO results
SELECT window_start, part, COUNT(*)
FROM TABLE(TUMBLE(TABLE parts, DESCRIPTOR(ts), INTERVAL '1' HOUR))
GROUP BY window_start, window_end, part;
