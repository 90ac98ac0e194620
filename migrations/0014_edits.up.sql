-- What it takes to edit a job without starting again: rebuilds, seeks and forgotten keys.

CREATE TABLE pgweir.rebuilds (
    job          text PRIMARY KEY,
    shadow       text NOT NULL UNIQUE,
    definition   jsonb NOT NULL,
    revision     integer NOT NULL,
    inserts      text[] NOT NULL,
    losses       jsonb NOT NULL,
    applies_from timestamp,
    forgotten_to bigint NOT NULL DEFAULT 0,
    started_at   timestamptz NOT NULL DEFAULT now()
);
COMMENT ON TABLE pgweir.rebuilds IS 'One row for each job whose edited file is being computed beside it.';
COMMENT ON COLUMN pgweir.rebuilds.job IS 'The job''s name.';
COMMENT ON COLUMN pgweir.rebuilds.shadow IS 'The name of the job that computes the edited INSERTs, into tables in this schema.';
COMMENT ON COLUMN pgweir.rebuilds.definition IS 'What the edited file means.';
COMMENT ON COLUMN pgweir.rebuilds.revision IS 'The revision of the job that is to be replaced.';
COMMENT ON COLUMN pgweir.rebuilds.inserts IS 'The INSERTs that are being computed.';
COMMENT ON COLUMN pgweir.rebuilds.losses IS 'For each source that has lost records, the latest event time that those may have had.';
COMMENT ON COLUMN pgweir.rebuilds.applies_from IS 'Windows that start earlier keep their old rows; NULL if all rows are replaced.';
COMMENT ON COLUMN pgweir.rebuilds.forgotten_to IS 'The id of the last of forgotten_keys that has been erased from the shadow job.';
COMMENT ON COLUMN pgweir.rebuilds.started_at IS 'When the rebuild began.';

CREATE VIEW pgweir.rebuild_status AS
SELECT r.job, r.inserts, coalesce(s.instances, 0) > 0 AS running,
       coalesce(s.records, 0) AS done, coalesce(s.records + s.lag, 0) AS total,
       CASE WHEN s.rate >= 1 THEN ceil(s.lag / s.rate)::bigint END AS seconds_left,
       r.applies_from, CASE WHEN s.state IN ('failed', 'stalled', 'waiting') THEN s.waiting_for END AS trouble, r.started_at
FROM pgweir.rebuilds AS r
LEFT JOIN pgweir.status AS s ON s.job = r.shadow;
COMMENT ON VIEW pgweir.rebuild_status IS 'How far each rebuild has come.';
COMMENT ON COLUMN pgweir.rebuild_status.job IS 'The job''s name.';
COMMENT ON COLUMN pgweir.rebuild_status.inserts IS 'The INSERTs that are being computed.';
COMMENT ON COLUMN pgweir.rebuild_status.running IS 'A process is at work on it.';
COMMENT ON COLUMN pgweir.rebuild_status.done IS 'Records read.';
COMMENT ON COLUMN pgweir.rebuild_status.total IS 'Records read, and those that Kafka holds beyond them.';
COMMENT ON COLUMN pgweir.rebuild_status.seconds_left IS 'At the present rate; NULL if it is reading nothing.';
COMMENT ON COLUMN pgweir.rebuild_status.applies_from IS 'Windows that start earlier keep their old rows; NULL if all rows are replaced.';
COMMENT ON COLUMN pgweir.rebuild_status.trouble IS 'What holds it up, if anything.';
COMMENT ON COLUMN pgweir.rebuild_status.started_at IS 'When the rebuild began.';

CREATE TABLE pgweir.created_tables (
    result_table regclass PRIMARY KEY,
    column_types jsonb NOT NULL DEFAULT '{}'
);
-- A job has recorded a table in the transaction that created it, and with it its row type.
INSERT INTO pgweir.created_tables (result_table)
SELECT DISTINCT pg_class.oid
FROM pgweir.result_tables AS recorded
JOIN pg_namespace ON nspname = table_schema
JOIN pg_class ON relnamespace = pg_namespace.oid AND relname = table_name
JOIN pg_type ON pg_type.oid = reltype
WHERE pg_type.xmin = recorded.xmin AND NOT had_rows;
COMMENT ON TABLE pgweir.created_tables IS 'The result tables that pgweir created, and therefore alters to fit an edited job.';
COMMENT ON COLUMN pgweir.created_tables.result_table IS 'The table.';
COMMENT ON COLUMN pgweir.created_tables.column_types IS 'The type that pgweir gave each column, where that is known.';

CREATE TABLE pgweir.dropped_offsets (
    job          text NOT NULL,
    source       text NOT NULL,
    topic        text NOT NULL,
    partition    integer NOT NULL,
    topic_id     text NOT NULL,
    first_offset bigint NOT NULL,
    next_offset  bigint NOT NULL,
    watermark    timestamp,
    PRIMARY KEY (job, source, topic, partition)
);
COMMENT ON TABLE pgweir.dropped_offsets IS 'How far a job had read the topics that an edit took out of a table. One that is put back goes on from here.';
COMMENT ON COLUMN pgweir.dropped_offsets.job IS 'The job''s name.';
COMMENT ON COLUMN pgweir.dropped_offsets.source IS 'The table in the job file that read the partition.';
COMMENT ON COLUMN pgweir.dropped_offsets.topic IS 'The topic.';
COMMENT ON COLUMN pgweir.dropped_offsets.partition IS 'The partition''s number.';
COMMENT ON COLUMN pgweir.dropped_offsets.topic_id IS 'The id that the topic had.';
COMMENT ON COLUMN pgweir.dropped_offsets.first_offset IS 'Where the job began.';
COMMENT ON COLUMN pgweir.dropped_offsets.next_offset IS 'The first offset that has had no outcome.';
COMMENT ON COLUMN pgweir.dropped_offsets.watermark IS 'The partition''s highest event time, less the delay.';

CREATE TABLE pgweir.seeks (
    id            bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    job           text NOT NULL,
    source        text NOT NULL,
    topic         text NOT NULL,
    partition     integer NOT NULL,
    target        text NOT NULL,
    old_offset    bigint,
    new_offset    bigint,
    counted_until timestamp,
    sought_at     timestamptz NOT NULL DEFAULT now()
);
COMMENT ON TABLE pgweir.seeks IS 'One row for each partition that pgweir seek has moved.';
COMMENT ON COLUMN pgweir.seeks.id IS 'Grows with each row.';
COMMENT ON COLUMN pgweir.seeks.job IS 'The job''s name.';
COMMENT ON COLUMN pgweir.seeks.source IS 'The table in the job file that reads the partition.';
COMMENT ON COLUMN pgweir.seeks.topic IS 'The topic.';
COMMENT ON COLUMN pgweir.seeks.partition IS 'The partition''s number.';
COMMENT ON COLUMN pgweir.seeks.target IS 'What --to said.';
COMMENT ON COLUMN pgweir.seeks.old_offset IS 'The next offset before the seek; NULL if the job didn''t know the partition.';
COMMENT ON COLUMN pgweir.seeks.new_offset IS 'The next offset after it; NULL if the partition is gone.';
COMMENT ON COLUMN pgweir.seeks.counted_until IS 'The highest event time of the records that the job left behind in another log; infinity if they had none, NULL if there were no such records.';
COMMENT ON COLUMN pgweir.seeks.sought_at IS 'When the seek took place.';

CREATE TABLE pgweir.forgotten_keys (
    id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    job          text NOT NULL,
    column_names text[] NOT NULL,
    salt         bytea NOT NULL,
    digest       bytea NOT NULL,
    offsets      jsonb NOT NULL,
    forgotten_at timestamptz NOT NULL DEFAULT now()
);
COMMENT ON TABLE pgweir.forgotten_keys IS 'One row for each key that pgweir forget has erased, so that a rebuild erases it too.';
COMMENT ON COLUMN pgweir.forgotten_keys.id IS 'Grows with each row.';
COMMENT ON COLUMN pgweir.forgotten_keys.job IS 'The job''s name.';
COMMENT ON COLUMN pgweir.forgotten_keys.column_names IS 'The column that was named, and the source columns that it copies.';
COMMENT ON COLUMN pgweir.forgotten_keys.salt IS 'Random bytes that go into the digest.';
COMMENT ON COLUMN pgweir.forgotten_keys.digest IS 'SHA-256 of the salt and the value''s text. The value itself is not kept.';
COMMENT ON COLUMN pgweir.forgotten_keys.offsets IS 'How far the job had read each partition. Later records of the key count.';
COMMENT ON COLUMN pgweir.forgotten_keys.forgotten_at IS 'When it was erased.';

CREATE TABLE pgweir.dropped_tables (
    job          text NOT NULL,
    table_schema text NOT NULL,
    table_name   text NOT NULL,
    had_rows     boolean NOT NULL,
    PRIMARY KEY (job, table_schema, table_name)
);
COMMENT ON TABLE pgweir.dropped_tables IS 'The result tables that an edit took out of a job. If one is put back, its rows are the job''s to replace.';
COMMENT ON COLUMN pgweir.dropped_tables.job IS 'The job''s name.';
COMMENT ON COLUMN pgweir.dropped_tables.table_schema IS 'The table''s schema.';
COMMENT ON COLUMN pgweir.dropped_tables.table_name IS 'The table''s name.';
COMMENT ON COLUMN pgweir.dropped_tables.had_rows IS 'The table was seen to hold rows before the job first wrote it.';
