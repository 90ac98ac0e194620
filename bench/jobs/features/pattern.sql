-- Runs of low bids on an auction that end in a high one.
CREATE TABLE results (
  auction BIGINT,
  began_at TIMESTAMP(3),
  low_bids BIGINT,
  price BIGINT
) WITH (
  'connector' = 'jdbc',
  'url' = '${JDBC_URL}',
  'table-name' = 'results'
);

INSERT INTO results
SELECT auction, began_at, low_bids, price
FROM bids MATCH_RECOGNIZE (
  PARTITION BY auction
  ORDER BY ts
  MEASURES FIRST(low.ts) AS began_at, COUNT(low.price) AS low_bids, high.price AS price
  AFTER MATCH SKIP PAST LAST ROW
  PATTERN (low{2,} high) WITHIN INTERVAL '10' SECOND
  DEFINE low AS low.price < 10000, high AS high.price >= 1000000
);
