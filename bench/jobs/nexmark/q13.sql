-- Every bid, with a label from a Postgres table.
CREATE TABLE labels (
  id BIGINT,
  label STRING,
  PRIMARY KEY (id) NOT ENFORCED
) WITH (
  'connector' = 'jdbc',
  'url' = '${JDBC_URL}',
  'table-name' = 'labels'
);

CREATE VIEW clocked_bids AS SELECT *, PROCTIME() AS seen FROM bids;

CREATE TABLE results (
  auction BIGINT,
  bidder BIGINT,
  price BIGINT,
  ts TIMESTAMP(3),
  label STRING
) WITH (
  'connector' = 'jdbc',
  'url' = '${JDBC_URL}',
  'table-name' = 'results'
);

INSERT INTO results
SELECT b.auction, b.bidder, b.price, b.ts, l.label
FROM clocked_bids AS b JOIN labels FOR SYSTEM_TIME AS OF b.seen AS l ON MOD(b.auction, 10000) = l.id;
