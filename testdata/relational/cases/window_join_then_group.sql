-- The rows are Postgres' batch answer.
CREATE TABLE result_rows (`window_start` TIMESTAMP(3), `n` BIGINT, `paid` BIGINT, PRIMARY KEY (window_start) NOT ENFORCED)
WITH ('connector' = 'jdbc', 'url' = '${JDBC_URL}', 'table-name' = 'result_rows');

INSERT INTO result_rows
SELECT o.window_start, COUNT(*) AS n, COUNT(p.payment_id) AS paid
FROM (SELECT * FROM TABLE(HOP(TABLE orders, DESCRIPTOR(ts), INTERVAL '15' MINUTE, INTERVAL '30' MINUTE))) o
LEFT JOIN (SELECT * FROM TABLE(HOP(TABLE payments, DESCRIPTOR(ts), INTERVAL '15' MINUTE, INTERVAL '30' MINUTE))) p
ON o.order_id = p.order_id AND o.window_start = p.window_start AND o.window_end = p.window_end GROUP BY o.window_start, o.window_end;
