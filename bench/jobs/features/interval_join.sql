-- The bids in an auction's first second, each with its seller.
CREATE TABLE results (
  auction BIGINT,
  bidder BIGINT,
  price BIGINT,
  seller BIGINT
) WITH (
  'connector' = 'jdbc',
  'url' = '${JDBC_URL}',
  'table-name' = 'results'
);

INSERT INTO results
SELECT b.auction, b.bidder, b.price, a.seller
FROM bids AS b JOIN auctions AS a ON b.auction = a.id AND b.ts BETWEEN a.ts AND a.ts + INTERVAL '1' SECOND;
