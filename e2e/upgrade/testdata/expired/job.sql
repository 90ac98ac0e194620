CREATE TABLE minutes (window_start TIMESTAMP(3), k STRING, n BIGINT, total DECIMAL(20, 2), PRIMARY KEY (window_start, k) NOT ENFORCED)
WITH ('connector' = 'jdbc', 'url' = 'jdbc:postgresql://postgres/postgres', 'table-name' = 'minutes');
INSERT INTO minutes
SELECT window_start, k, COUNT(*), SUM(price)
FROM tumbling GROUP BY window_start, window_end, k;
