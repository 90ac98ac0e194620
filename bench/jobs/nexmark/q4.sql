-- The mean, by category, of each auction's highest bid.
CREATE TABLE results (
  category BIGINT,
  mean_price BIGINT,
  PRIMARY KEY (category) NOT ENFORCED
) WITH (
  'connector' = 'jdbc',
  'url' = '${JDBC_URL}',
  'table-name' = 'results'
);

INSERT INTO results
SELECT category, AVG(highest)
FROM (
  SELECT a.category, MAX(b.price) AS highest
  FROM auctions AS a JOIN bids AS b ON a.id = b.auction AND b.ts BETWEEN a.ts AND a.expires
  GROUP BY a.id, a.category
)
GROUP BY category;
