-- A record is one row of dead_letters or late_events, however many INSERTs set it aside.
-- Rows that are stored already stay as they are, each a letter of one INSERT.

ALTER TABLE pgweir.dead_letters
    ADD COLUMN other_inserts   text[],
    ADD COLUMN other_reasons   text[],
    ADD COLUMN waiting_inserts text[];
ALTER TABLE pgweir.late_events
    ADD COLUMN other_inserts text[],
    ADD COLUMN other_reasons text[];
UPDATE pgweir.dead_letters SET waiting_inserts = ARRAY[insert_name] WHERE retry_at IS NOT NULL;
COMMENT ON COLUMN pgweir.dead_letters.waiting_inserts IS 'The INSERTs in which the job tries it again at retry_at.';

CREATE TABLE pgweir.letter_keys (
    job         text NOT NULL,
    letter_id   bigint NOT NULL,
    insert_name text NOT NULL,
    row_key     bigint NOT NULL,
    superseded  boolean NOT NULL,
    PRIMARY KEY (job, letter_id, insert_name)
);
INSERT INTO pgweir.letter_keys SELECT job, id, insert_name, row_key, superseded FROM pgweir.dead_letters WHERE row_key IS NOT NULL;
CREATE INDEX ON pgweir.letter_keys (job, row_key) WHERE NOT superseded;
ALTER TABLE pgweir.dead_letters DROP COLUMN row_key, DROP COLUMN superseded;
COMMENT ON TABLE pgweir.letter_keys IS 'The key of the row that an INSERT was to write for a dead letter, where that is known.';
COMMENT ON COLUMN pgweir.letter_keys.job IS 'The job''s name.';
COMMENT ON COLUMN pgweir.letter_keys.letter_id IS 'The id in dead_letters.';
COMMENT ON COLUMN pgweir.letter_keys.insert_name IS 'The INSERT.';
COMMENT ON COLUMN pgweir.letter_keys.row_key IS 'A hash of the result table''s name and the row''s primary key.';
COMMENT ON COLUMN pgweir.letter_keys.superseded IS 'A later record has written that key, so trying the letter again counts it and writes nothing.';

-- A foreign key would cost a query for each letter that is deleted, and would forbid TRUNCATE.
-- The function runs as its owner, so that deleting a letter needs no right on letter_keys.
CREATE FUNCTION pgweir.forget_letter_keys() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF TG_OP = 'TRUNCATE' THEN
        TRUNCATE pgweir.letter_keys;
    ELSE
        DELETE FROM pgweir.letter_keys WHERE ctid = ANY (ARRAY(
            SELECT found.ctid FROM deleted,
            LATERAL (SELECT ctid FROM pgweir.letter_keys WHERE job = deleted.job AND letter_id = deleted.id OFFSET 0) AS found));
    END IF;
    RETURN NULL;
END $$;
REVOKE EXECUTE ON FUNCTION pgweir.forget_letter_keys FROM PUBLIC;
COMMENT ON FUNCTION pgweir.forget_letter_keys IS 'Deletes the rows of letter_keys whose dead letters have been deleted.';
CREATE TRIGGER forget_deleted_keys AFTER DELETE ON pgweir.dead_letters REFERENCING OLD TABLE AS deleted
FOR EACH STATEMENT EXECUTE FUNCTION pgweir.forget_letter_keys();
CREATE TRIGGER forget_all_keys AFTER TRUNCATE ON pgweir.dead_letters
FOR EACH STATEMENT EXECUTE FUNCTION pgweir.forget_letter_keys();

CREATE FUNCTION pgweir.outcomes(first_insert text, first_reason text, other_inserts text[], other_reasons text[])
RETURNS TABLE (insert_name text, reason text) LANGUAGE sql IMMUTABLE AS $$
    SELECT name, coalesce(own_reason, first_reason)
    FROM unnest(first_insert || other_inserts, first_reason || other_reasons) AS outcome (name, own_reason)
$$;
COMMENT ON FUNCTION pgweir.outcomes IS 'Each INSERT of a dead letter or a late event, with its reason.';

DO $$
DECLARE
    letters text;
    statement text;
BEGIN
    FOREACH letters IN ARRAY ARRAY['dead_letters', 'late_events'] LOOP
        EXECUTE format($sql$
            CREATE OR REPLACE VIEW pgweir.%1$s_text AS
            SELECT id, job, insert_name, topic, partition, record_offset, reason,
                   pgweir.readable(key) AS key, pgweir.readable(payload) AS payload, record_time, set_aside_at, other_inserts, other_reasons
            FROM pgweir.%1$s;

            CREATE VIEW pgweir.%1$s_by_insert AS
            SELECT id, job, outcome.insert_name, source, topic, partition, record_offset, part, record_time,
                   key, payload, header_keys, header_values, outcome.reason, set_aside_at
            FROM pgweir.%1$s AS letter, pgweir.outcomes(letter.insert_name, letter.reason, other_inserts, other_reasons) AS outcome;
            COMMENT ON VIEW pgweir.%1$s_by_insert IS '%1$s with a row for each INSERT that set a record aside.';
        $sql$, letters);

        FOR statement IN
            SELECT format('COMMENT ON COLUMN pgweir.%s_by_insert.%I IS %L', letters, attname, col_description(attrelid, attnum))
            FROM pg_attribute
            WHERE attrelid = 'pgweir.dead_letters'::regclass
              AND attname IN (SELECT attname FROM pg_attribute WHERE attrelid = format('pgweir.%s_by_insert', letters)::regclass)
        LOOP
            EXECUTE statement;
        END LOOP;
    END LOOP;

    FOREACH letters IN ARRAY ARRAY['dead_letters', 'late_events', 'dead_letters_text', 'late_events_text'] LOOP
        EXECUTE format($sql$
            COMMENT ON COLUMN pgweir.%1$s.insert_name IS 'The first INSERT that set it aside: its result table, with #2 and so on if several write that table.';
            COMMENT ON COLUMN pgweir.%1$s.reason IS 'Why it didn''t count in that INSERT.';
            COMMENT ON COLUMN pgweir.%1$s.other_inserts IS 'The further INSERTs that set it aside; NULL if there are none.';
            COMMENT ON COLUMN pgweir.%1$s.other_reasons IS 'The reason in each of other_inserts. NULL, for one or for all, means the same as reason.';
        $sql$, letters);
    END LOOP;
END $$;
