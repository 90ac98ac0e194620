-- The auctions with most bids in the last 10 seconds, every 2 seconds.
CREATE VIEW counts AS
SELECT window_start, window_end, auction, COUNT(*) AS bids
FROM TABLE(HOP(TABLE bids, DESCRIPTOR(ts), INTERVAL '2' SECOND, INTERVAL '10' SECOND))
GROUP BY window_start, window_end, auction;

CREATE TABLE results (
  auction BIGINT,
  bids BIGINT
) WITH (
  'connector' = 'jdbc',
  'url' = '${JDBC_URL}',
  'table-name' = 'results'
);

INSERT INTO results
SELECT c.auction, c.bids
FROM counts AS c JOIN (
  SELECT window_start, window_end, MAX(bids) AS most FROM counts GROUP BY window_start, window_end
) AS m ON c.window_start = m.window_start AND c.window_end = m.window_end AND c.bids >= m.most;
