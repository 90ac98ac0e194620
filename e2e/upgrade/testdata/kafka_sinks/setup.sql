-- The test copies the topics' records here.
CREATE TABLE test.sent (topic text, record_offset bigint, key jsonb, value jsonb);

CREATE VIEW upserts AS
SELECT (value ->> 'window_start')::timestamp, value ->> 'k' AS k, value ->> 'n' AS n
FROM (SELECT DISTINCT ON (key) value FROM test.sent WHERE topic = 'UPSERTS' ORDER BY key, record_offset DESC) AS newest
WHERE value IS NOT NULL;

CREATE VIEW copies AS
SELECT value ->> 'id' AS id, value ->> 'k' AS k FROM test.sent WHERE topic = 'COPIES';

CREATE VIEW windows AS
SELECT (value ->> 'window_start')::timestamp, value ->> 'k' AS k, value ->> 'n' AS n FROM test.sent WHERE topic = 'WINDOWS';

CREATE VIEW batch.upserts AS
SELECT window_start, k, count(*) FROM test.tumble GROUP BY 1, 2 HAVING count(*) < 4;

CREATE VIEW batch.copies AS
SELECT id, k FROM test.input;

CREATE VIEW batch.windows AS
SELECT window_start, k, count(*) FROM test.tumble WHERE NOT late GROUP BY 1, 2;
