-- Every bid, with the total of its auction's last ten.
CREATE TABLE results (
  auction BIGINT,
  bidder BIGINT,
  price BIGINT,
  last_ten BIGINT
) WITH (
  'connector' = 'jdbc',
  'url' = '${JDBC_URL}',
  'table-name' = 'results'
);

INSERT INTO results
SELECT auction, bidder, price, SUM(price) OVER (PARTITION BY auction ORDER BY ts ROWS BETWEEN 9 PRECEDING AND CURRENT ROW)
FROM bids;
