-- The bids that equal a 10-second window's highest.
CREATE TABLE results (
  auction BIGINT,
  bidder BIGINT,
  price BIGINT,
  ts TIMESTAMP(3),
  extra STRING
) WITH (
  'connector' = 'jdbc',
  'url' = '${JDBC_URL}',
  'table-name' = 'results'
);

INSERT INTO results
SELECT b.auction, b.bidder, b.price, b.ts, b.extra
FROM bids AS b JOIN (
  SELECT MAX(price) AS highest, window_end AS closed_at
  FROM TABLE(TUMBLE(TABLE bids, DESCRIPTOR(ts), INTERVAL '10' SECOND))
  GROUP BY window_start, window_end
) AS m ON b.price = m.highest
WHERE b.ts BETWEEN m.closed_at - INTERVAL '10' SECOND AND m.closed_at;
