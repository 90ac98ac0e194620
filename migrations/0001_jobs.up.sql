CREATE TABLE pgweir.jobs (
    name         text PRIMARY KEY,
    uuid         uuid NOT NULL DEFAULT gen_random_uuid(),
    prefix       text NOT NULL UNIQUE,
    sql          text NOT NULL,
    plan         text NOT NULL,
    definition   jsonb NOT NULL,
    revision     integer NOT NULL DEFAULT 1,
    time_zone    text NOT NULL,
    idle_timeout interval NOT NULL,
    started      boolean NOT NULL DEFAULT false,
    republish    boolean NOT NULL DEFAULT false,
    watermark    timestamp,
    records      bigint NOT NULL DEFAULT 0,
    counted      bigint NOT NULL DEFAULT 0,
    filtered     bigint NOT NULL DEFAULT 0,
    late         bigint NOT NULL DEFAULT 0,
    rejected     bigint NOT NULL DEFAULT 0,
    published    bigint NOT NULL DEFAULT 0,
    corrected    bigint NOT NULL DEFAULT 0,
    rate         double precision NOT NULL DEFAULT 0,
    trouble      text,
    awaiting     text,
    committed_at timestamptz,
    created_at   timestamptz NOT NULL DEFAULT now()
) WITH (fillfactor = 20, autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 500);
COMMENT ON TABLE pgweir.jobs IS 'One row for each job. A record has one outcome in each INSERT: counted, filtered, late or rejected.';
COMMENT ON COLUMN pgweir.jobs.name IS 'The job''s name; the column job in other tables.';
COMMENT ON COLUMN pgweir.jobs.uuid IS 'Tells this job from one of the same name in another database, or before a reset.';
COMMENT ON COLUMN pgweir.jobs.prefix IS 'Begins the names of the job''s own tables and views in this schema.';
COMMENT ON COLUMN pgweir.jobs.sql IS 'The job file as last run, with secrets masked.';
COMMENT ON COLUMN pgweir.jobs.plan IS 'How the job runs, as pgweir check prints it.';
COMMENT ON COLUMN pgweir.jobs.definition IS 'What the job means; an edited file is compared with it.';
COMMENT ON COLUMN pgweir.jobs.revision IS 'Grows when the definition changes, which stops instances that run the old one.';
COMMENT ON COLUMN pgweir.jobs.time_zone IS 'The zone whose wall clock windows and watermarks are on.';
COMMENT ON COLUMN pgweir.jobs.idle_timeout IS 'How long a partition is silent before it is idle; 0 for never.';
COMMENT ON COLUMN pgweir.jobs.started IS 'The startup modes have been turned into offsets.';
COMMENT ON COLUMN pgweir.jobs.republish IS 'The next commit writes all retained windows again.';
COMMENT ON COLUMN pgweir.jobs.watermark IS 'The event time that all partitions have passed, less the delay.';
COMMENT ON COLUMN pgweir.jobs.records IS 'Records read.';
COMMENT ON COLUMN pgweir.jobs.counted IS 'Records that went into a window or a result row.';
COMMENT ON COLUMN pgweir.jobs.filtered IS 'Records that gave no row: removed by WHERE or a join, or tombstones.';
COMMENT ON COLUMN pgweir.jobs.late IS 'Records put in late_events.';
COMMENT ON COLUMN pgweir.jobs.rejected IS 'Records put in dead_letters and not replayed since.';
COMMENT ON COLUMN pgweir.jobs.published IS 'Result rows written, apart from corrections.';
COMMENT ON COLUMN pgweir.jobs.corrected IS 'Result rows written for a window that had been published before.';
COMMENT ON COLUMN pgweir.jobs.rate IS 'Records a second as of committed_at. It decays by a factor of e every 5 seconds.';
COMMENT ON COLUMN pgweir.jobs.trouble IS 'What last kept an instance from committing; NULL once it has.';
COMMENT ON COLUMN pgweir.jobs.awaiting IS 'What an instance''s reader is waiting for, such as a broker or a topic.';
COMMENT ON COLUMN pgweir.jobs.committed_at IS 'The last commit that changed anything.';
COMMENT ON COLUMN pgweir.jobs.created_at IS 'The first run.';

CREATE TABLE pgweir.sources (
    job             text NOT NULL,
    name            text NOT NULL,
    watermark_delay interval,
    columns         text[] NOT NULL,
    null_columns    text[] NOT NULL,
    PRIMARY KEY (job, name)
);
COMMENT ON TABLE pgweir.sources IS 'One row for each table that a job reads.';
COMMENT ON COLUMN pgweir.sources.job IS 'The job''s name.';
COMMENT ON COLUMN pgweir.sources.name IS 'The table''s name in the job file.';
COMMENT ON COLUMN pgweir.sources.watermark_delay IS 'How far the watermark trails event time; NULL without a WATERMARK.';
COMMENT ON COLUMN pgweir.sources.columns IS 'The columns that the job reads.';
COMMENT ON COLUMN pgweir.sources.null_columns IS 'Those that have been NULL in every record so far.';

CREATE TABLE pgweir.result_tables (
    job          text NOT NULL,
    table_schema text NOT NULL,
    table_name   text NOT NULL,
    keyed        boolean NOT NULL,
    PRIMARY KEY (job, table_schema, table_name)
);
COMMENT ON TABLE pgweir.result_tables IS 'One row for each Postgres table that a job writes.';
COMMENT ON COLUMN pgweir.result_tables.job IS 'The job''s name.';
COMMENT ON COLUMN pgweir.result_tables.table_schema IS 'The table''s schema.';
COMMENT ON COLUMN pgweir.result_tables.table_name IS 'The table''s name.';
COMMENT ON COLUMN pgweir.result_tables.keyed IS 'The job file gives it a primary key, so writing a row again replaces it.';

CREATE TABLE pgweir.offsets (
    job          text NOT NULL,
    source       text NOT NULL,
    topic        text NOT NULL,
    partition    integer NOT NULL,
    topic_id     text NOT NULL,
    first_offset bigint NOT NULL,
    next_offset  bigint NOT NULL,
    end_offset   bigint NOT NULL,
    watermark    timestamp,
    idle         boolean NOT NULL DEFAULT false,
    owner        text,
    PRIMARY KEY (job, source, topic, partition)
) WITH (fillfactor = 30, autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 500);
COMMENT ON TABLE pgweir.offsets IS 'How far each job has read each partition. It commits with the results.';
COMMENT ON COLUMN pgweir.offsets.job IS 'The job''s name.';
COMMENT ON COLUMN pgweir.offsets.source IS 'The table in the job file that reads the partition.';
COMMENT ON COLUMN pgweir.offsets.topic IS 'The Kafka topic, or the Postgres table whose changes are read.';
COMMENT ON COLUMN pgweir.offsets.partition IS 'The partition''s number.';
COMMENT ON COLUMN pgweir.offsets.topic_id IS 'The id that the topic had; a recreated topic has another.';
COMMENT ON COLUMN pgweir.offsets.first_offset IS 'Where the job began.';
COMMENT ON COLUMN pgweir.offsets.next_offset IS 'The first offset that has had no outcome yet.';
COMMENT ON COLUMN pgweir.offsets.end_offset IS 'The partition''s end, when an instance last saw it.';
COMMENT ON COLUMN pgweir.offsets.watermark IS 'The partition''s highest event time, less the delay; NULL before its first record.';
COMMENT ON COLUMN pgweir.offsets.idle IS 'Read to its end and silent, so it doesn''t hold the job''s watermark back.';
COMMENT ON COLUMN pgweir.offsets.owner IS 'The only process that may commit for the partition.';

CREATE TABLE pgweir.gaps (
    job          text NOT NULL,
    source       text NOT NULL,
    topic        text NOT NULL,
    partition    integer NOT NULL,
    first_offset bigint NOT NULL,
    last_offset  bigint NOT NULL,
    skipped_at   timestamptz NOT NULL DEFAULT now()
);
COMMENT ON TABLE pgweir.gaps IS 'Offsets that Kafka deleted before the job read them, skipped under pgweir.on-data-loss.';
COMMENT ON COLUMN pgweir.gaps.job IS 'The job''s name.';
COMMENT ON COLUMN pgweir.gaps.source IS 'The table in the job file that reads the partition.';
COMMENT ON COLUMN pgweir.gaps.topic IS 'The topic.';
COMMENT ON COLUMN pgweir.gaps.partition IS 'The partition''s number.';
COMMENT ON COLUMN pgweir.gaps.first_offset IS 'The first offset that was never read.';
COMMENT ON COLUMN pgweir.gaps.last_offset IS 'The last one.';
COMMENT ON COLUMN pgweir.gaps.skipped_at IS 'When the job went on past them.';

CREATE TABLE pgweir.stages (
    job             text NOT NULL,
    number          integer NOT NULL,
    insert_name     text NOT NULL,
    sources         text[] NOT NULL,
    state_table     text NOT NULL,
    open_view       text NOT NULL,
    kind            text NOT NULL,
    window_size     interval NOT NULL,
    window_step     interval NOT NULL,
    window_offset   interval NOT NULL,
    processing_time boolean NOT NULL,
    on_update       boolean NOT NULL,
    watermark       timestamp,
    published_to    timestamp,
    last_end        timestamp,
    longest_session interval NOT NULL DEFAULT '0',
    expired         tsmultirange NOT NULL DEFAULT '{}',
    expiries        bigint NOT NULL DEFAULT 0,
    PRIMARY KEY (job, number)
) WITH (fillfactor = 30, autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 500);
COMMENT ON TABLE pgweir.stages IS 'One row for each GROUP BY or Top-N of a job.';
COMMENT ON COLUMN pgweir.stages.job IS 'The job''s name.';
COMMENT ON COLUMN pgweir.stages.number IS 'The stage''s number in the job''s plan.';
COMMENT ON COLUMN pgweir.stages.insert_name IS 'The INSERT that it belongs to.';
COMMENT ON COLUMN pgweir.stages.sources IS 'The tables whose watermarks it follows.';
COMMENT ON COLUMN pgweir.stages.state_table IS 'The table in this schema with its state.';
COMMENT ON COLUMN pgweir.stages.open_view IS 'The view in this schema with its open windows.';
COMMENT ON COLUMN pgweir.stages.kind IS 'TUMBLE, HOP, CUMULATE, SESSION, no window, or Top-N.';
COMMENT ON COLUMN pgweir.stages.window_size IS 'A window''s length; CUMULATE''s greatest length; SESSION''s gap.';
COMMENT ON COLUMN pgweir.stages.window_step IS 'HOP''s slide; CUMULATE''s step.';
COMMENT ON COLUMN pgweir.stages.window_offset IS 'How far windows are moved from the epoch.';
COMMENT ON COLUMN pgweir.stages.processing_time IS 'Its windows close by the clock.';
COMMENT ON COLUMN pgweir.stages.on_update IS 'Its rows appear as they change, not when their window closes.';
COMMENT ON COLUMN pgweir.stages.watermark IS 'A window is closed once this has reached its last millisecond.';
COMMENT ON COLUMN pgweir.stages.published_to IS 'Windows that end by this time are published. A flush puts it ahead of the watermark.';
COMMENT ON COLUMN pgweir.stages.last_end IS 'The end of the latest window that has had an event.';
COMMENT ON COLUMN pgweir.stages.longest_session IS 'Bounds the search for the sessions that an event joins.';
COMMENT ON COLUMN pgweir.stages.expired IS 'The event times whose state retention has deleted. Events there go to late_events.';
COMMENT ON COLUMN pgweir.stages.expiries IS 'Grows when expired changes.';

CREATE TABLE pgweir.slices (
    job         text COLLATE "C" NOT NULL,
    stage       integer NOT NULL,
    slice_start timestamp NOT NULL,
    reach_start timestamp NOT NULL,
    reach_end   timestamp NOT NULL,
    row_count   bigint NOT NULL,
    value_count bigint NOT NULL,
    touched_at  timestamptz NOT NULL DEFAULT now(),
    expired     boolean NOT NULL DEFAULT false,
    PRIMARY KEY (job, stage, slice_start)
) WITH (fillfactor = 70, autovacuum_vacuum_scale_factor = 0.02, autovacuum_vacuum_threshold = 500);
COMMENT ON TABLE pgweir.slices IS 'An index of the state tables: one row for each stretch of event time that has state.';
COMMENT ON COLUMN pgweir.slices.job IS 'The job''s name.';
COMMENT ON COLUMN pgweir.slices.stage IS 'The stage''s number.';
COMMENT ON COLUMN pgweir.slices.slice_start IS 'Where the slice starts. Sessions are filed under the slice that they end in.';
COMMENT ON COLUMN pgweir.slices.reach_start IS 'The earliest event time that shares a window with the slice.';
COMMENT ON COLUMN pgweir.slices.reach_end IS 'The end of the last window that holds the slice.';
COMMENT ON COLUMN pgweir.slices.row_count IS 'Its rows in the state table.';
COMMENT ON COLUMN pgweir.slices.value_count IS 'Its rows in the tables of DISTINCT values; not kept for sessions.';
COMMENT ON COLUMN pgweir.slices.touched_at IS 'When an event last changed it. Retention counts from here.';
COMMENT ON COLUMN pgweir.slices.expired IS 'Retention is deleting its rows.';

CREATE TABLE pgweir.dead_letters (
    id            bigint GENERATED ALWAYS AS IDENTITY,
    job           text NOT NULL,
    insert_name   text NOT NULL,
    source        text NOT NULL,
    topic         text NOT NULL,
    partition     integer NOT NULL,
    record_offset bigint NOT NULL,
    part          integer NOT NULL,
    record_time   timestamptz,
    key           bytea,
    payload       bytea,
    header_keys   bytea[],
    header_values bytea[],
    reason        text NOT NULL,
    set_aside_at  timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (job, id)
);
COMMENT ON COLUMN pgweir.dead_letters.id IS 'Grows with each record that is set aside.';
COMMENT ON COLUMN pgweir.dead_letters.job IS 'The job''s name.';
COMMENT ON COLUMN pgweir.dead_letters.insert_name IS 'The INSERT that set it aside: its result table, with #2 and so on if several write that table.';
COMMENT ON COLUMN pgweir.dead_letters.source IS 'The table in the job file that it was read as.';
COMMENT ON COLUMN pgweir.dead_letters.topic IS 'The topic that it came from.';
COMMENT ON COLUMN pgweir.dead_letters.partition IS 'Its partition.';
COMMENT ON COLUMN pgweir.dead_letters.record_offset IS 'Its offset.';
COMMENT ON COLUMN pgweir.dead_letters.part IS '0 for the whole record. In a stream of changes, 1 for its first row and 2 for the row after an update.';
COMMENT ON COLUMN pgweir.dead_letters.record_time IS 'The message''s own timestamp.';
COMMENT ON COLUMN pgweir.dead_letters.key IS 'The message''s key, byte for byte.';
COMMENT ON COLUMN pgweir.dead_letters.payload IS 'The message''s value, byte for byte.';
COMMENT ON COLUMN pgweir.dead_letters.header_keys IS 'The names of the message''s headers.';
COMMENT ON COLUMN pgweir.dead_letters.header_values IS 'Their values.';
COMMENT ON COLUMN pgweir.dead_letters.reason IS 'Why it didn''t count.';
COMMENT ON COLUMN pgweir.dead_letters.set_aside_at IS 'When it was put here.';

CREATE TABLE pgweir.late_events (LIKE pgweir.dead_letters INCLUDING ALL);
COMMENT ON TABLE pgweir.dead_letters IS 'Records that an INSERT could not read, compute or store. pgweir replay tries them again. Never deleted automatically.';
COMMENT ON TABLE pgweir.late_events IS 'Records that came after retention or pgweir.allowed-lateness had made their windows final. Never deleted automatically.';

CREATE TABLE pgweir.refused_rows (
    job          text NOT NULL,
    stage        integer NOT NULL,
    insert_name  text NOT NULL,
    window_start timestamp NOT NULL,
    window_end   timestamp NOT NULL,
    key_hash     bigint NOT NULL,
    key          text NOT NULL,
    reason       text NOT NULL,
    refused_at   timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (job, stage, window_end, window_start, key_hash, key)
);
COMMENT ON TABLE pgweir.refused_rows IS 'Result rows that can''t be computed or stored now. Each is tried again when an event changes it, after an edit, and by pgweir replay.';
COMMENT ON COLUMN pgweir.refused_rows.job IS 'The job''s name.';
COMMENT ON COLUMN pgweir.refused_rows.stage IS 'The stage whose row it is.';
COMMENT ON COLUMN pgweir.refused_rows.insert_name IS 'The INSERT that the stage belongs to.';
COMMENT ON COLUMN pgweir.refused_rows.window_start IS 'The window''s start; -infinity without a window.';
COMMENT ON COLUMN pgweir.refused_rows.window_end IS 'The window''s end; infinity without a window.';
COMMENT ON COLUMN pgweir.refused_rows.key_hash IS 'Finds the group in the stage''s state table.';
COMMENT ON COLUMN pgweir.refused_rows.key IS 'The group key, shortened if it is long.';
COMMENT ON COLUMN pgweir.refused_rows.reason IS 'Why the row isn''t in the result.';
COMMENT ON COLUMN pgweir.refused_rows.refused_at IS 'When it was last tried.';
