-- Every bid, with its price in another currency.
CREATE TABLE results (
  auction BIGINT,
  bidder BIGINT,
  price DECIMAL(23, 3),
  ts TIMESTAMP(3),
  extra STRING
) WITH (
  'connector' = 'jdbc',
  'url' = '${JDBC_URL}',
  'table-name' = 'results'
);

INSERT INTO results
SELECT auction, bidder, 0.908 * price, ts, extra FROM bids;
