-- Trips and revenue by hour and zone, from the rides of any format.
CREATE TABLE results (
  window_start TIMESTAMP(3),
  zone_id INT,
  trips BIGINT,
  revenue DOUBLE,
  PRIMARY KEY (window_start, zone_id) NOT ENFORCED
) WITH (
  'connector' = 'jdbc',
  'url' = '${JDBC_URL}',
  'table-name' = 'results'
);

INSERT INTO results
SELECT window_start, pickup_zone, COUNT(*), SUM(total)
FROM TABLE(TUMBLE(TABLE rides, DESCRIPTOR(ts), INTERVAL '1' HOUR))
GROUP BY window_start, window_end, pickup_zone;
