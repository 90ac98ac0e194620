CREATE TABLE orders (id integer PRIMARY KEY, k text, v integer, price numeric(10, 2), ts timestamp);
ALTER TABLE orders REPLICA IDENTITY FULL;

CREATE OR REPLACE PROCEDURE test.change_tables(this_round integer) LANGUAGE sql AS $$
    INSERT INTO orders SELECT row_id, k, v, price, ts FROM test.changes WHERE round = this_round AND op = 'c';
    UPDATE orders SET k = c.k, v = c.v, price = c.price, ts = c.ts FROM test.changes AS c WHERE round = this_round AND op = 'u' AND orders.id = row_id;
    DELETE FROM orders USING test.changes WHERE round = this_round AND op = 'd' AND orders.id = row_id;
$$;

CREATE VIEW batch.minutes AS
SELECT date_trunc('minute', ts), k, count(*), sum(price) FROM test.final_rows GROUP BY 1, 2;

CREATE VIEW batch.totals AS
SELECT k, count(*), sum(price), sum(v) / count(v) AS mean, count(DISTINCT v) AS kinds FROM test.final_rows GROUP BY k;

CREATE VIEW batch.mirror AS
SELECT id, k, price FROM test.final_rows;
