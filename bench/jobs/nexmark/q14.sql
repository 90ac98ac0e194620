-- The bids in a band of prices, through a user's function.
CREATE TABLE results (
  auction BIGINT,
  bidder BIGINT,
  price DECIMAL(23, 3),
  time_of_day STRING,
  ts TIMESTAMP(3),
  extra STRING,
  letters BIGINT
) WITH (
  'connector' = 'jdbc',
  'url' = '${JDBC_URL}',
  'table-name' = 'results'
);

INSERT INTO results
SELECT auction, bidder, 0.908 * price,
  CASE WHEN HOUR(ts) BETWEEN 8 AND 18 THEN 'day' WHEN HOUR(ts) <= 6 OR HOUR(ts) >= 20 THEN 'night' ELSE 'twilight' END,
  ts, extra, count_char(extra, 'c')
FROM bids
WHERE 0.908 * price > 1000000 AND 0.908 * price < 50000000;
