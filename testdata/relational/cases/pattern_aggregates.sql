-- Postgres computed the rows, in batch.
CREATE TABLE result_rows (channel STRING, first_ms BIGINT, payments STRING, total DECIMAL(38, 2))
WITH ('connector' = 'jdbc', 'url' = '${JDBC_URL}', 'table-name' = 'result_rows');

INSERT INTO result_rows
SELECT * FROM payments MATCH_RECOGNIZE (PARTITION BY channel ORDER BY ts
MEASURES FIRST(ms) AS first_ms, LISTAGG(CAST(A.payment_id AS STRING)) AS payments, SUM(A.paid) AS total
AFTER MATCH SKIP TO LAST B PATTERN (A+ B) DEFINE A AS SUM(A.paid) < 400);
