ALTER TABLE pgweir.dead_letters
    ADD COLUMN retry_at       timestamptz,
    ADD COLUMN row_key        bigint,
    ADD COLUMN superseded     boolean NOT NULL DEFAULT false,
    ADD COLUMN transaction_id xid;
UPDATE pgweir.dead_letters SET transaction_id = xmin WHERE job IN (SELECT job FROM pgweir.result_tables WHERE keyed);
ALTER TABLE pgweir.dead_letters ALTER COLUMN transaction_id SET DEFAULT pg_current_xact_id()::xid;
CREATE INDEX ON pgweir.dead_letters (job, retry_at) WHERE retry_at IS NOT NULL;
CREATE INDEX ON pgweir.dead_letters (job, row_key) WHERE row_key IS NOT NULL AND NOT superseded;
COMMENT ON TABLE pgweir.dead_letters IS 'Records that an INSERT could not read, compute or store. Each stays until pgweir replay, or a retry by the job, has counted it.';
COMMENT ON COLUMN pgweir.dead_letters.retry_at IS 'When the job tries it again by itself; NULL if it waits for pgweir replay.';
COMMENT ON COLUMN pgweir.dead_letters.row_key IS 'A hash of the primary key of its result row, if that is known.';
COMMENT ON COLUMN pgweir.dead_letters.superseded IS 'A later record has written that key, so trying this one again counts it and writes nothing.';
COMMENT ON COLUMN pgweir.dead_letters.transaction_id IS 'The transaction that set it aside. Without a row_key, it replaces no row that was written in or after that.';

ALTER TABLE pgweir.refused_rows
    ADD COLUMN waiting_since timestamptz,
    ADD COLUMN retry_at      timestamptz;
UPDATE pgweir.refused_rows SET waiting_since = now(), retry_at = now()
WHERE reason ~ 'violates (foreign key|unique|exclusion) constraint|^no partition of relation';
CREATE INDEX ON pgweir.refused_rows (job, retry_at) WHERE retry_at IS NOT NULL;
COMMENT ON COLUMN pgweir.refused_rows.waiting_since IS 'Since when it has waited for a partition or for another row.';
COMMENT ON COLUMN pgweir.refused_rows.retry_at IS 'When the job tries it again by itself; NULL if it waits for nothing.';

-- It is declared immutable so that a ledger can be indexed by it.
CREATE FUNCTION pgweir.converted(given anycompatible, model anyelement) RETURNS anyelement
LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
    model := given;
    RETURN model;
EXCEPTION WHEN data_exception THEN
    RETURN NULL;
END $$;
COMMENT ON FUNCTION pgweir.converted IS 'The first argument in the type of the second, or NULL if that type can''t hold it.';
