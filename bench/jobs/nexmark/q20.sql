-- The bids on one category's auctions, each with its auction.
CREATE TABLE results (
  auction BIGINT,
  bidder BIGINT,
  price BIGINT,
  channel STRING,
  url STRING,
  ts TIMESTAMP(3),
  extra STRING,
  item STRING,
  description STRING,
  first_bid BIGINT,
  reserve BIGINT,
  auction_ts TIMESTAMP(3),
  expires TIMESTAMP(3),
  seller BIGINT,
  category BIGINT,
  auction_extra STRING
) WITH (
  'connector' = 'jdbc',
  'url' = '${JDBC_URL}',
  'table-name' = 'results'
);

INSERT INTO results
SELECT b.auction, b.bidder, b.price, b.channel, b.url, CAST(b.ts AS TIMESTAMP(3)), b.extra,
  a.item, a.description, a.first_bid, a.reserve, CAST(a.ts AS TIMESTAMP(3)), a.expires, a.seller, a.category, a.extra
FROM bids AS b JOIN auctions AS a ON b.auction = a.id
WHERE a.category = 10;
