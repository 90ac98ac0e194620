-- Every bid becomes a row.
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
SELECT auction, bidder, price, ts, extra FROM bids;
