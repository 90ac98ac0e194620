ALTER TABLE pgweir.refused_rows
    ADD COLUMN copies bigint NOT NULL DEFAULT 1,
    ADD COLUMN tuple  bytea;
COMMENT ON COLUMN pgweir.refused_rows.copies IS 'How many equal rows are refused. It is negative if they are still in the result, and can''t be taken out.';
COMMENT ON COLUMN pgweir.refused_rows.tuple IS 'The row in Postgres'' binary format, if its stage can''t make it again for a further try.';
