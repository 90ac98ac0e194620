-- The bids of every 123rd auction.
CREATE TABLE results (
  auction BIGINT,
  price BIGINT
) WITH (
  'connector' = 'jdbc',
  'url' = '${JDBC_URL}',
  'table-name' = 'results'
);

INSERT INTO results
SELECT auction, price FROM bids WHERE MOD(auction, 123) = 0;
