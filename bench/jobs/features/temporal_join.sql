-- Every bid, with the auction that its bidder had last opened by then.
CREATE VIEW last_auctions AS
SELECT seller, id, ts
FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY seller ORDER BY ts DESC) AS place FROM auctions)
WHERE place = 1;

CREATE TABLE results (
  auction BIGINT,
  bidder BIGINT,
  price BIGINT,
  own_auction BIGINT
) WITH (
  'connector' = 'jdbc',
  'url' = '${JDBC_URL}',
  'table-name' = 'results'
);

INSERT INTO results
SELECT b.auction, b.bidder, b.price, a.id
FROM bids AS b LEFT JOIN last_auctions FOR SYSTEM_TIME AS OF b.ts AS a ON b.bidder = a.seller;
