-- Both INSERTs reject the two broken messages. Only copies rejects three more, and minutes refuses rows.
CREATE OR REPLACE VIEW test.messages AS
SELECT id, round, id::text AS key, CASE WHEN id IN (7, 52) THEN '<broken>' ELSE '' END || (to_jsonb(input) - 'round')::text AS value
FROM test.input;

CREATE TABLE copies (id integer, k text, CONSTRAINT picky CHECK (id NOT IN (10, 55, 100)));
CREATE TABLE minutes (window_start timestamp, k text, n bigint, total numeric(20, 2), PRIMARY KEY (window_start, k), CONSTRAINT picky CHECK (k <> 'b'));

CREATE VIEW batch.minutes AS
SELECT window_start, k, count(*) AS n, sum(price) AS total FROM test.tumble GROUP BY window_start, k;

CREATE VIEW batch.copies AS
SELECT id, k FROM test.input;
