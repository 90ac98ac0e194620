-- The median and the 99th percentile of each minute's prices.
CREATE TABLE results (
  window_start TIMESTAMP(3),
  median DOUBLE,
  p99 DOUBLE
) WITH (
  'connector' = 'jdbc',
  'url' = '${JDBC_URL}',
  'table-name' = 'results'
);

INSERT INTO results
SELECT window_start, PERCENTILE(price, 0.5), PERCENTILE(price, 0.99)
FROM TABLE(TUMBLE(TABLE bids, DESCRIPTOR(ts), INTERVAL '1' MINUTE))
GROUP BY window_start, window_end;
