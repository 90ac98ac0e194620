-- By auction and day: bids in three bands of price, and what the prices come to.
CREATE TABLE results (
  auction BIGINT,
  bid_day STRING,
  bids BIGINT,
  low_bids BIGINT,
  middle_bids BIGINT,
  high_bids BIGINT,
  least_price BIGINT,
  highest_price BIGINT,
  mean_price BIGINT,
  total_price BIGINT,
  PRIMARY KEY (auction, bid_day) NOT ENFORCED
) WITH (
  'connector' = 'jdbc',
  'url' = '${JDBC_URL}',
  'table-name' = 'results'
);

INSERT INTO results
SELECT auction, DATE_FORMAT(ts, 'yyyy-MM-dd'),
  COUNT(*),
  COUNT(*) FILTER (WHERE price < 10000),
  COUNT(*) FILTER (WHERE price >= 10000 AND price < 1000000),
  COUNT(*) FILTER (WHERE price >= 1000000),
  MIN(price), MAX(price), AVG(price), SUM(price)
FROM bids
GROUP BY auction, DATE_FORMAT(ts, 'yyyy-MM-dd');
