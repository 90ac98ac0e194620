-- At each sale, the mean of the seller's last 10 winning prices.
CREATE TABLE results (
  auction BIGINT,
  seller BIGINT,
  mean_price BIGINT,
  PRIMARY KEY (auction) NOT ENFORCED
) WITH (
  'connector' = 'jdbc',
  'url' = '${JDBC_URL}',
  'table-name' = 'results'
);

INSERT INTO results
SELECT id, seller, AVG(price) OVER (PARTITION BY seller ORDER BY ts ROWS BETWEEN 9 PRECEDING AND CURRENT ROW)
FROM (
  SELECT a.id, a.seller, b.price, b.ts, ROW_NUMBER() OVER (PARTITION BY a.id, a.seller ORDER BY b.price DESC, b.ts) AS place
  FROM auctions AS a JOIN bids AS b ON a.id = b.auction AND b.ts BETWEEN a.ts AND a.expires
)
WHERE place = 1;
