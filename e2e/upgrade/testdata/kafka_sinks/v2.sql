-- What the program at commit 32358c3 stored. Recorded by TestUpgrade; never edit it.

CREATE TABLE pgweir.job_q1_state (slice_start timestamp without time zone, key_hash bigint, k text COLLATE "C", row_count bigint) WITH (fillfactor=80, autovacuum_vacuum_scale_factor=0.05, autovacuum_vacuum_threshold=5000);
ALTER TABLE pgweir.job_q1_state REPLICA IDENTITY FULL;
CREATE INDEX job_q1_state_slice_start_key_hash_idx ON pgweir.job_q1_state USING btree (slice_start, key_hash);
COMMENT ON TABLE pgweir.job_q1_state IS 'One row for each slice of time and key, for stage 1 of job job.';
INSERT INTO pgweir.job_q1_state VALUES
('2024-01-01 00:00:00', '1679792701', 'b', '2'),
('2024-01-01 00:00:00', '1892086157', 'ü', '3'),
('2024-01-01 00:01:00', '1580666249', 'a', '1'),
('2024-01-01 00:01:00', '1679792701', 'b', '1'),
('2024-01-01 00:01:00', '1892086157', 'ü', '4'),
('2024-01-01 00:02:00', '1580666249', 'a', '2'),
('2024-01-01 00:02:00', '1679792701', 'b', '1'),
('2024-01-01 00:02:00', '1892086157', 'ü', '3'),
('2024-01-01 00:03:00', '1580666249', 'a', '1'),
('2024-01-01 00:03:00', '1679792701', 'b', '2'),
('2024-01-01 00:03:00', '1892086157', 'ü', '5'),
('2024-01-01 00:04:00', '1580666249', 'a', '1'),
('2024-01-01 00:04:00', '1679792701', 'b', '2'),
('2024-01-01 00:04:00', '1892086157', 'ü', '2'),
('2024-01-01 00:05:00', '1580666249', 'a', '1'),
('2024-01-01 00:05:00', '1679792701', 'b', '1'),
('2024-01-01 00:05:00', '1892086157', 'ü', '3'),
('2024-01-01 00:06:00', '1580666249', 'a', '3'),
('2024-01-01 00:06:00', '1679792701', 'b', '3'),
('2024-01-01 00:07:00', '1580666249', 'a', '4'),
('2024-01-01 00:07:00', '1679792701', 'b', '1'),
('2024-01-01 00:07:00', '1892086157', 'ü', '2'),
('2024-01-01 00:08:00', '1580666249', 'a', '1'),
('2024-01-01 00:08:00', '1892086157', 'ü', '5'),
('2024-01-01 00:09:00', '1580666249', 'a', '3'),
('2024-01-01 00:09:00', '1679792701', 'b', '2'),
('2024-01-01 00:09:00', '1892086157', 'ü', '1');

CREATE TABLE pgweir.job_q2_state (slice_start timestamp without time zone, key_hash bigint, k text COLLATE "C", row_count bigint) WITH (fillfactor=80, autovacuum_vacuum_scale_factor=0.05, autovacuum_vacuum_threshold=5000);
ALTER TABLE pgweir.job_q2_state REPLICA IDENTITY FULL;
CREATE INDEX job_q2_state_slice_start_key_hash_idx ON pgweir.job_q2_state USING btree (slice_start, key_hash);
COMMENT ON TABLE pgweir.job_q2_state IS 'One row for each slice of time and key, for stage 2 of job job.';
INSERT INTO pgweir.job_q2_state VALUES
('2024-01-01 00:09:00', '1580666249', 'a', '2'),
('2024-01-01 00:09:00', '1679792701', 'b', '2'),
('2024-01-01 00:09:00', '1892086157', 'ü', '1');

CREATE TABLE pgweir.job_r1_written (pgweir_stage integer, pgweir_start timestamp without time zone, pgweir_end timestamp without time zone, pgweir_hash bigint, key bytea, value bytea) WITH (fillfactor=100, autovacuum_vacuum_scale_factor=0.05, autovacuum_vacuum_threshold=5000);
ALTER TABLE pgweir.job_r1_written REPLICA IDENTITY FULL;
CREATE INDEX job_r1_written_key_pgweir_end_idx ON pgweir.job_r1_written USING btree (key, pgweir_end);
CREATE INDEX job_r1_written_pgweir_stage_pgweir_end_pgweir_hash_idx ON pgweir.job_r1_written USING btree (pgweir_stage, pgweir_end, pgweir_hash);
COMMENT ON TABLE pgweir.job_r1_written IS 'The rows that job job has made for upserts, so that corrections can replace them.';
INSERT INTO pgweir.job_r1_written VALUES
('1', '2024-01-01 00:00:00', '2024-01-01 00:01:00', '1679792701', E'\\x7b2277696e646f775f7374617274223a22323032342d30312d30312030303a30303a3030222c226b223a2262227d', E'\\x7b2277696e646f775f7374617274223a22323032342d30312d30312030303a30303a3030222c226b223a2262222c226e223a327d'),
('1', '2024-01-01 00:00:00', '2024-01-01 00:01:00', '1892086157', E'\\x7b2277696e646f775f7374617274223a22323032342d30312d30312030303a30303a3030222c226b223a22c3bc227d', E'\\x7b2277696e646f775f7374617274223a22323032342d30312d30312030303a30303a3030222c226b223a22c3bc222c226e223a337d'),
('1', '2024-01-01 00:01:00', '2024-01-01 00:02:00', '1580666249', E'\\x7b2277696e646f775f7374617274223a22323032342d30312d30312030303a30313a3030222c226b223a2261227d', E'\\x7b2277696e646f775f7374617274223a22323032342d30312d30312030303a30313a3030222c226b223a2261222c226e223a317d'),
('1', '2024-01-01 00:01:00', '2024-01-01 00:02:00', '1679792701', E'\\x7b2277696e646f775f7374617274223a22323032342d30312d30312030303a30313a3030222c226b223a2262227d', E'\\x7b2277696e646f775f7374617274223a22323032342d30312d30312030303a30313a3030222c226b223a2262222c226e223a317d'),
('1', '2024-01-01 00:02:00', '2024-01-01 00:03:00', '1580666249', E'\\x7b2277696e646f775f7374617274223a22323032342d30312d30312030303a30323a3030222c226b223a2261227d', E'\\x7b2277696e646f775f7374617274223a22323032342d30312d30312030303a30323a3030222c226b223a2261222c226e223a327d'),
('1', '2024-01-01 00:02:00', '2024-01-01 00:03:00', '1679792701', E'\\x7b2277696e646f775f7374617274223a22323032342d30312d30312030303a30323a3030222c226b223a2262227d', E'\\x7b2277696e646f775f7374617274223a22323032342d30312d30312030303a30323a3030222c226b223a2262222c226e223a317d'),
('1', '2024-01-01 00:02:00', '2024-01-01 00:03:00', '1892086157', E'\\x7b2277696e646f775f7374617274223a22323032342d30312d30312030303a30323a3030222c226b223a22c3bc227d', E'\\x7b2277696e646f775f7374617274223a22323032342d30312d30312030303a30323a3030222c226b223a22c3bc222c226e223a337d'),
('1', '2024-01-01 00:03:00', '2024-01-01 00:04:00', '1580666249', E'\\x7b2277696e646f775f7374617274223a22323032342d30312d30312030303a30333a3030222c226b223a2261227d', E'\\x7b2277696e646f775f7374617274223a22323032342d30312d30312030303a30333a3030222c226b223a2261222c226e223a317d'),
('1', '2024-01-01 00:03:00', '2024-01-01 00:04:00', '1679792701', E'\\x7b2277696e646f775f7374617274223a22323032342d30312d30312030303a30333a3030222c226b223a2262227d', E'\\x7b2277696e646f775f7374617274223a22323032342d30312d30312030303a30333a3030222c226b223a2262222c226e223a327d'),
('1', '2024-01-01 00:04:00', '2024-01-01 00:05:00', '1580666249', E'\\x7b2277696e646f775f7374617274223a22323032342d30312d30312030303a30343a3030222c226b223a2261227d', E'\\x7b2277696e646f775f7374617274223a22323032342d30312d30312030303a30343a3030222c226b223a2261222c226e223a317d'),
('1', '2024-01-01 00:04:00', '2024-01-01 00:05:00', '1679792701', E'\\x7b2277696e646f775f7374617274223a22323032342d30312d30312030303a30343a3030222c226b223a2262227d', E'\\x7b2277696e646f775f7374617274223a22323032342d30312d30312030303a30343a3030222c226b223a2262222c226e223a327d'),
('1', '2024-01-01 00:04:00', '2024-01-01 00:05:00', '1892086157', E'\\x7b2277696e646f775f7374617274223a22323032342d30312d30312030303a30343a3030222c226b223a22c3bc227d', E'\\x7b2277696e646f775f7374617274223a22323032342d30312d30312030303a30343a3030222c226b223a22c3bc222c226e223a327d'),
('1', '2024-01-01 00:05:00', '2024-01-01 00:06:00', '1580666249', E'\\x7b2277696e646f775f7374617274223a22323032342d30312d30312030303a30353a3030222c226b223a2261227d', E'\\x7b2277696e646f775f7374617274223a22323032342d30312d30312030303a30353a3030222c226b223a2261222c226e223a317d'),
('1', '2024-01-01 00:05:00', '2024-01-01 00:06:00', '1679792701', E'\\x7b2277696e646f775f7374617274223a22323032342d30312d30312030303a30353a3030222c226b223a2262227d', E'\\x7b2277696e646f775f7374617274223a22323032342d30312d30312030303a30353a3030222c226b223a2262222c226e223a317d'),
('1', '2024-01-01 00:05:00', '2024-01-01 00:06:00', '1892086157', E'\\x7b2277696e646f775f7374617274223a22323032342d30312d30312030303a30353a3030222c226b223a22c3bc227d', E'\\x7b2277696e646f775f7374617274223a22323032342d30312d30312030303a30353a3030222c226b223a22c3bc222c226e223a337d'),
('1', '2024-01-01 00:06:00', '2024-01-01 00:07:00', '1580666249', E'\\x7b2277696e646f775f7374617274223a22323032342d30312d30312030303a30363a3030222c226b223a2261227d', E'\\x7b2277696e646f775f7374617274223a22323032342d30312d30312030303a30363a3030222c226b223a2261222c226e223a337d'),
('1', '2024-01-01 00:06:00', '2024-01-01 00:07:00', '1679792701', E'\\x7b2277696e646f775f7374617274223a22323032342d30312d30312030303a30363a3030222c226b223a2262227d', E'\\x7b2277696e646f775f7374617274223a22323032342d30312d30312030303a30363a3030222c226b223a2262222c226e223a337d'),
('1', '2024-01-01 00:07:00', '2024-01-01 00:08:00', '1679792701', E'\\x7b2277696e646f775f7374617274223a22323032342d30312d30312030303a30373a3030222c226b223a2262227d', E'\\x7b2277696e646f775f7374617274223a22323032342d30312d30312030303a30373a3030222c226b223a2262222c226e223a317d'),
('1', '2024-01-01 00:07:00', '2024-01-01 00:08:00', '1892086157', E'\\x7b2277696e646f775f7374617274223a22323032342d30312d30312030303a30373a3030222c226b223a22c3bc227d', E'\\x7b2277696e646f775f7374617274223a22323032342d30312d30312030303a30373a3030222c226b223a22c3bc222c226e223a327d'),
('1', '2024-01-01 00:08:00', '2024-01-01 00:09:00', '1580666249', E'\\x7b2277696e646f775f7374617274223a22323032342d30312d30312030303a30383a3030222c226b223a2261227d', E'\\x7b2277696e646f775f7374617274223a22323032342d30312d30312030303a30383a3030222c226b223a2261222c226e223a317d');
INSERT INTO pgweir.jobs VALUES
('job', '<UUID>', 'job', '-- Begins every job file.
CREATE TABLE events (
  id INT, late BOOLEAN, k STRING, v INT, price DECIMAL(10, 2), visitor STRING, ts TIMESTAMP(3),
  proc_time AS PROCTIME(),
  WATERMARK FOR ts AS ts - INTERVAL ''5'' SECOND
) WITH (
  ''connector'' = ''kafka'', ''topic'' = ''${EVENTS}'', ''properties.bootstrap.servers'' = ''kafka:9092'',
  ''scan.startup.mode'' = ''earliest-offset'', ''format'' = ''json'', ''json.timestamp-format.standard'' = ''ISO-8601''
);
CREATE VIEW tumbling AS SELECT * FROM TUMBLE(TABLE events, DESCRIPTOR(ts), INTERVAL ''1'' MINUTE);

-- Late events correct some rows, and take others back.
CREATE TABLE upserts (window_start TIMESTAMP(3), k STRING, n BIGINT, PRIMARY KEY (window_start, k) NOT ENFORCED) WITH (
  ''connector'' = ''upsert-kafka'', ''topic'' = ''${UPSERTS}'', ''properties.bootstrap.servers'' = ''kafka:9092'', ''key.format'' = ''json'', ''value.format'' = ''json''
);
INSERT INTO upserts
SELECT window_start, k, COUNT(*) FROM tumbling GROUP BY window_start, window_end, k HAVING COUNT(*) < 4;

CREATE TABLE copies (id INT, k STRING) WITH (
  ''connector'' = ''kafka'', ''topic'' = ''${COPIES}'', ''properties.bootstrap.servers'' = ''kafka:9092'', ''format'' = ''json''
);
INSERT INTO copies
SELECT id, k FROM events;

CREATE TABLE windows (window_start TIMESTAMP(3), k STRING, n BIGINT) WITH (
  ''connector'' = ''kafka'', ''topic'' = ''${WINDOWS}'', ''properties.bootstrap.servers'' = ''kafka:9092'', ''format'' = ''json''
);
INSERT INTO windows
SELECT window_start, k, COUNT(*) FROM tumbling WHERE NOT late GROUP BY window_start, window_end, k;
', 'INSERT copies writes topic <COPIES>
  id = id
  k = k
  FROM events

INSERT upserts writes upsert topic <UPSERTS> with key window_start, k
  window_start = window_start
  k = k
  n = count
  WHERE count < 4
  FROM stage 1: TUMBLE of 1 min; rows appear when their window closes
    count = COUNT(*)
    time = ts
    key k = k
    FROM events

INSERT windows writes topic <WINDOWS>
  window_start = window_start
  k = k
  n = count
  FROM stage 2: TUMBLE of 1 min; rows appear when their window closes
    count = COUNT(*)
    time = ts
    key k = k
    WHERE NOT late
    FROM events

SOURCE events reads topic <EVENTS>
  format json
  column id INT
  column late BOOLEAN
  column k STRING
  column ts TIMESTAMP(3)
  event time ts = ts
  watermark delay 5 s
', '{"after": ["stage 1: rows appear when their window closes", "stage 2: rows appear when their window closes", "upserts from stage 1: WHERE count < 4", "upserts from stage 1: n BIGINT = count", "upserts: ''key.format'' = ''json''", "upserts: ''value.format'' = ''json''", "upserts: columns window_start, k, n", "windows from stage 2: k STRING = k", "windows from stage 2: n BIGINT = count", "windows from stage 2: window_start TIMESTAMP(3) = window_start", "windows: ''format'' = ''json''", "windows: columns window_start, k, n"], "before": ["copies from events: id INT = id", "copies from events: k STRING = k", "copies: ''format'' = ''json''", "copies: columns id, k", "events: column id INT", "events: column k STRING", "events: column late BOOLEAN", "events: column ts TIMESTAMP(3)", "events: event time ts = ts", "events: format json", "events: watermark delay 5 s", "stage 2 from events: WHERE NOT late"], "version": 2, "identity": ["copies from events", "copies writes topic <COPIES>", "events reads topic <EVENTS>", "stage 1 from events", "stage 1 from events: key k STRING = k", "stage 1 from events: time TIMESTAMP(3) = ts", "stage 1: TUMBLE of 1 min", "stage 1: count = COUNT(*)", "stage 2 from events", "stage 2 from events: key k STRING = k", "stage 2 from events: time TIMESTAMP(3) = ts", "stage 2: TUMBLE of 1 min", "stage 2: count = COUNT(*)", "time zone UTC", "upserts from stage 1", "upserts from stage 1: k STRING = k", "upserts from stage 1: window_start TIMESTAMP(3) = window_start", "upserts writes upsert topic <UPSERTS> with key window_start, k", "windows from stage 2", "windows writes topic <WINDOWS>"]}', '1', 'UTC', '00:00:00', 'true', 'false', '2024-01-01 00:09:39.047', '60', '168', '12', '0', '0', '103', '2', '10.998', NULL, NULL, '2027-01-04 13:13:11.269834+00', '2027-01-04 13:13:10.56934+00', '11', '{"records": {"copies": {"taken": 60}, "upserts": {"taken": 60}, "windows": {"taken": 60}}, "refusals": {"upserts": {"taken": 25}, "windows": {"taken": 20}}}', '{}');
INSERT INTO pgweir.offsets VALUES
('job', 'events', '<EVENTS>', '0', 't7itNqZ3TIaCf_yhDiMd2w', '0', '30', '30', '2024-01-01 00:09:49.048', 'false', 'vm/11740/138243cc', '29', '-6256367714311418835'),
('job', 'events', '<EVENTS>', '1', 't7itNqZ3TIaCf_yhDiMd2w', '0', '30', '30', '2024-01-01 00:09:39.047', 'false', 'vm/11740/138243cc', '29', '3503309910042433535');
INSERT INTO pgweir.replication_slots VALUES
('job', '<UUID>', 'Kafka sinks', 'pgweir_<UUID_HEX>_relay', '7726925686377321191', 'postgres://postgres@127.0.0.1:25432/<DATABASE>', '<DATABASE>', 'true', NULL, NULL, NULL, NULL, '16/3E4ED450', NULL, NULL, '0', '0', NULL, NULL, NULL, '{"<WINDOWS>": {"after": 95534532088, "epoch": 0, "before": 0, "offset": 0, "producer": 97, "partition": 0}, "<COPIES>": {"after": 95534621144, "epoch": 1, "before": 95534532088, "offset": 49, "producer": 95, "partition": 0}, "<UPSERTS>": {"after": 95534634064, "epoch": 1, "before": 95534532088, "offset": 20, "producer": 96, "partition": 0}}');
INSERT INTO pgweir.schema_migrations VALUES
('13', 'false');
INSERT INTO pgweir.slices VALUES
('job', '1', '2024-01-01 00:00:00', '2024-01-01 00:00:00', '2024-01-01 00:01:00', '2', '0', '2027-01-04 13:13:10.689576+00', 'false', 'false'),
('job', '1', '2024-01-01 00:01:00', '2024-01-01 00:01:00', '2024-01-01 00:02:00', '3', '0', '2027-01-04 13:13:11.26176+00', 'false', 'true'),
('job', '1', '2024-01-01 00:02:00', '2024-01-01 00:02:00', '2024-01-01 00:03:00', '3', '0', '2027-01-04 13:13:11.26176+00', 'false', 'true'),
('job', '1', '2024-01-01 00:03:00', '2024-01-01 00:03:00', '2024-01-01 00:04:00', '3', '0', '2027-01-04 13:13:11.26176+00', 'false', 'true'),
('job', '1', '2024-01-01 00:04:00', '2024-01-01 00:04:00', '2024-01-01 00:05:00', '3', '0', '2027-01-04 13:13:11.26176+00', 'false', 'true'),
('job', '1', '2024-01-01 00:05:00', '2024-01-01 00:05:00', '2024-01-01 00:06:00', '3', '0', '2027-01-04 13:13:10.689576+00', 'false', 'false'),
('job', '1', '2024-01-01 00:06:00', '2024-01-01 00:06:00', '2024-01-01 00:07:00', '2', '0', '2027-01-04 13:13:11.26176+00', 'false', 'true'),
('job', '1', '2024-01-01 00:07:00', '2024-01-01 00:07:00', '2024-01-01 00:08:00', '3', '0', '2027-01-04 13:13:11.26176+00', 'false', 'true'),
('job', '1', '2024-01-01 00:08:00', '2024-01-01 00:08:00', '2024-01-01 00:09:00', '2', '0', '2027-01-04 13:13:11.26176+00', 'false', 'true'),
('job', '1', '2024-01-01 00:09:00', '2024-01-01 00:09:00', '2024-01-01 00:10:00', '3', '0', '2027-01-04 13:13:11.26176+00', 'false', 'false'),
('job', '2', '2024-01-01 00:09:00', '2024-01-01 00:09:00', '2024-01-01 00:10:00', '3', '0', '2027-01-04 13:13:10.689576+00', 'false', 'false');
INSERT INTO pgweir.sources VALUES
('job', 'events', '00:00:05', '{id,late,k,ts}', '{}', '{127.0.0.1:29192}', 'earliest-offset');
INSERT INTO pgweir.stages VALUES
('job', '1', 'upserts', '{events}', 'job_q1_state', 'job_q1_open', 'TUMBLE', '00:01:00', '00:00:00', '00:00:00', 'false', 'false', '2024-01-01 00:09:39.047', '2024-01-01 00:09:00', '2024-01-01 00:10:00', '00:00:00', '{}', '0', 'false', 'false'),
('job', '2', 'windows', '{events}', 'job_q2_state', 'job_q2_open', 'TUMBLE', '00:01:00', '00:00:00', '00:00:00', 'false', 'false', '2024-01-01 00:09:39.047', '2024-01-01 00:09:00', '2024-01-01 00:10:00', '00:00:00', '{[-infinity,"2024-01-01 00:09:00")}', '1', 'false', 'true');

CREATE VIEW pgweir.job_q1_open AS SELECT w.window_start, w.window_end, s.k, sum(s.row_count)::bigint AS count, sum(s.row_count)::bigint AS row_count FROM pgweir.job_q1_state s, LATERAL ( SELECT e.e - '00:01:00'::interval AS window_start, e.e AS window_end FROM generate_series(date_bin('00:01:00'::interval, s.slice_start, '1970-01-01 00:00:00'::timestamp without time zone + '00:01:00'::interval) + '00:01:00'::interval, s.slice_start + '00:01:00'::interval, '00:01:00'::interval) e(e)) w WHERE s.slice_start > ((( SELECT COALESCE(stages.watermark, '-infinity'::timestamp without time zone) + '00:00:00.001'::interval FROM pgweir.stages WHERE stages.job = 'job'::text AND stages.number = 1)) - '00:01:00'::interval) AND w.window_start <= s.slice_start AND w.window_end > (( SELECT COALESCE(stages.watermark, '-infinity'::timestamp without time zone) + '00:00:00.001'::interval FROM pgweir.stages WHERE stages.job = 'job'::text AND stages.number = 1)) GROUP BY w.window_start, w.window_end, s.key_hash, s.k HAVING sum(s.row_count)::bigint > 0;
COMMENT ON VIEW pgweir.job_q1_open IS 'The windows of INSERT INTO upserts that the watermark has not closed, with their aggregates so far.';

CREATE VIEW pgweir.job_q2_open AS SELECT w.window_start, w.window_end, s.k, sum(s.row_count)::bigint AS count, sum(s.row_count)::bigint AS row_count FROM pgweir.job_q2_state s, LATERAL ( SELECT e.e - '00:01:00'::interval AS window_start, e.e AS window_end FROM generate_series(date_bin('00:01:00'::interval, s.slice_start, '1970-01-01 00:00:00'::timestamp without time zone + '00:01:00'::interval) + '00:01:00'::interval, s.slice_start + '00:01:00'::interval, '00:01:00'::interval) e(e)) w WHERE s.slice_start > ((( SELECT COALESCE(stages.watermark, '-infinity'::timestamp without time zone) + '00:00:00.001'::interval FROM pgweir.stages WHERE stages.job = 'job'::text AND stages.number = 2)) - '00:01:00'::interval) AND w.window_start <= s.slice_start AND w.window_end > (( SELECT COALESCE(stages.watermark, '-infinity'::timestamp without time zone) + '00:00:00.001'::interval FROM pgweir.stages WHERE stages.job = 'job'::text AND stages.number = 2)) GROUP BY w.window_start, w.window_end, s.key_hash, s.k HAVING sum(s.row_count)::bigint > 0;
COMMENT ON VIEW pgweir.job_q2_open IS 'The windows of INSERT INTO windows that the watermark has not closed, with their aggregates so far.';
INSERT INTO test.outbox VALUES (0, 'pgweir <UUID> topic <COPIES>', '\000\000\000\026>L\354`0y\367a"\265Zn>a\011y\016\340 X\370(\366\2541\223l\304\364G\224\312\026\315Pl\377\377\377\377\000\000\000\021{"id":2,"k":"\303\274"}\377\377\377\377\000\000\000\020{"id":4,"k":"b"}\377\377\377\377\000\000\000\021{"id":6,"k":"\303\274"}\377\377\377\377\000\000\000\021{"id":8,"k":"\303\274"}\377\377\377\377\000\000\000\022{"id":10,"k":"\303\274"}\377\377\377\377\000\000\000\022{"id":12,"k":"\303\274"}\377\377\377\377\000\000\000\022{"id":14,"k":"\303\274"}\377\377\377\377\000\000\000\021{"id":16,"k":"b"}\377\377\377\377\000\000\000\022{"id":18,"k":"\303\274"}\377\377\377\377\000\000\000\021{"id":20,"k":"b"}\377\377\377\377\000\000\000\021{"id":22,"k":"b"}\377\377\377\377\000\000\000\021{"id":24,"k":"a"}\377\377\377\377\000\000\000\021{"id":26,"k":"a"}\377\377\377\377\000\000\000\021{"id":28,"k":"b"}\377\377\377\377\000\000\000\021{"id":30,"k":"a"}\377\377\377\377\000\000\000\021{"id":32,"k":"b"}\377\377\377\377\000\000\000\021{"id":34,"k":"a"}\377\377\377\377\000\000\000\021{"id":36,"k":"a"}\377\377\377\377\000\000\000\022{"id":38,"k":"\303\274"}\377\377\377\377\000\000\000\022{"id":40,"k":"\303\274"}\377\377\377\377\000\000\000\022{"id":42,"k":"\303\274"}\377\377\377\377\000\000\000\021{"id":44,"k":"b"}\377\377\377\377\000\000\000\021{"id":46,"k":"a"}\377\377\377\377\000\000\000\022{"id":48,"k":"\303\274"}\377\377\377\377\000\000\000\020{"id":1,"k":"b"}\377\377\377\377\000\000\000\021{"id":3,"k":"\303\274"}\377\377\377\377\000\000\000\021{"id":5,"k":"\303\274"}\377\377\377\377\000\000\000\020{"id":7,"k":"b"}\377\377\377\377\000\000\000\020{"id":9,"k":"a"}\377\377\377\377\000\000\000\021{"id":11,"k":"a"}\377\377\377\377\000\000\000\021{"id":13,"k":"a"}\377\377\377\377\000\000\000\022{"id":15,"k":"\303\274"}\377\377\377\377\000\000\000\022{"id":17,"k":"\303\274"}\377\377\377\377\000\000\000\022{"id":19,"k":"\303\274"}\377\377\377\377\000\000\000\022{"id":21,"k":"\303\274"}\377\377\377\377\000\000\000\021{"id":23,"k":"b"}\377\377\377\377\000\000\000\022{"id":25,"k":"\303\274"}\377\377\377\377\000\000\000\022{"id":27,"k":"\303\274"}\377\377\377\377\000\000\000\022{"id":29,"k":"\303\274"}\377\377\377\377\000\000\000\021{"id":31,"k":"b"}\377\377\377\377\000\000\000\021{"id":33,"k":"a"}\377\377\377\377\000\000\000\022{"id":35,"k":"\303\274"}\377\377\377\377\000\000\000\021{"id":37,"k":"a"}\377\377\377\377\000\000\000\021{"id":39,"k":"a"}\377\377\377\377\000\000\000\022{"id":41,"k":"\303\274"}\377\377\377\377\000\000\000\022{"id":43,"k":"\303\274"}\377\377\377\377\000\000\000\021{"id":45,"k":"a"}\377\377\377\377\000\000\000\021{"id":47,"k":"b"}');
INSERT INTO test.outbox VALUES (1, 'pgweir <UUID> topic <UPSERTS>', '\000\000\000\026>M\012 _C0{\214[\006\377\012~k\023\255}\014\362m!\257\210-Fl\371\007\021Xt\026\225\321A\000\000\000.{"window_start":"2024-01-01 00:00:00","k":"b"}\000\000\0004{"window_start":"2024-01-01 00:00:00","k":"b","n":2}\000\000\000/{"window_start":"2024-01-01 00:00:00","k":"\303\274"}\000\000\0005{"window_start":"2024-01-01 00:00:00","k":"\303\274","n":3}\000\000\000.{"window_start":"2024-01-01 00:01:00","k":"a"}\000\000\0004{"window_start":"2024-01-01 00:01:00","k":"a","n":1}\000\000\000.{"window_start":"2024-01-01 00:01:00","k":"b"}\000\000\0004{"window_start":"2024-01-01 00:01:00","k":"b","n":1}\000\000\000/{"window_start":"2024-01-01 00:01:00","k":"\303\274"}\000\000\0005{"window_start":"2024-01-01 00:01:00","k":"\303\274","n":3}\000\000\000.{"window_start":"2024-01-01 00:02:00","k":"a"}\000\000\0004{"window_start":"2024-01-01 00:02:00","k":"a","n":2}\000\000\000/{"window_start":"2024-01-01 00:02:00","k":"\303\274"}\000\000\0005{"window_start":"2024-01-01 00:02:00","k":"\303\274","n":3}\000\000\000.{"window_start":"2024-01-01 00:03:00","k":"b"}\000\000\0004{"window_start":"2024-01-01 00:03:00","k":"b","n":2}\000\000\000/{"window_start":"2024-01-01 00:03:00","k":"\303\274"}\000\000\0005{"window_start":"2024-01-01 00:03:00","k":"\303\274","n":3}\000\000\000.{"window_start":"2024-01-01 00:04:00","k":"a"}\000\000\0004{"window_start":"2024-01-01 00:04:00","k":"a","n":1}\000\000\000.{"window_start":"2024-01-01 00:04:00","k":"b"}\000\000\0004{"window_start":"2024-01-01 00:04:00","k":"b","n":2}\000\000\000/{"window_start":"2024-01-01 00:04:00","k":"\303\274"}\000\000\0005{"window_start":"2024-01-01 00:04:00","k":"\303\274","n":1}\000\000\000.{"window_start":"2024-01-01 00:05:00","k":"a"}\000\000\0004{"window_start":"2024-01-01 00:05:00","k":"a","n":1}\000\000\000.{"window_start":"2024-01-01 00:05:00","k":"b"}\000\000\0004{"window_start":"2024-01-01 00:05:00","k":"b","n":1}\000\000\000/{"window_start":"2024-01-01 00:05:00","k":"\303\274"}\000\000\0005{"window_start":"2024-01-01 00:05:00","k":"\303\274","n":3}\000\000\000.{"window_start":"2024-01-01 00:06:00","k":"a"}\000\000\0004{"window_start":"2024-01-01 00:06:00","k":"a","n":3}\000\000\000.{"window_start":"2024-01-01 00:06:00","k":"b"}\000\000\0004{"window_start":"2024-01-01 00:06:00","k":"b","n":2}\000\000\000.{"window_start":"2024-01-01 00:07:00","k":"a"}\000\000\0004{"window_start":"2024-01-01 00:07:00","k":"a","n":3}\000\000\000/{"window_start":"2024-01-01 00:07:00","k":"\303\274"}\000\000\0005{"window_start":"2024-01-01 00:07:00","k":"\303\274","n":2}');
INSERT INTO test.outbox VALUES (2, 'pgweir <UUID> topic <WINDOWS>', '\000\000\000\026>M@\230\262\036\245X\262\324\315\014\221G\260O\236\322\2454!\347-U\221Hl\0131j\326\002\314\252JM\377\377\377\377\000\000\0004{"window_start":"2024-01-01 00:00:00","k":"b","n":2}\377\377\377\377\000\000\0005{"window_start":"2024-01-01 00:00:00","k":"\303\274","n":3}\377\377\377\377\000\000\0004{"window_start":"2024-01-01 00:01:00","k":"a","n":1}\377\377\377\377\000\000\0004{"window_start":"2024-01-01 00:01:00","k":"b","n":1}\377\377\377\377\000\000\0005{"window_start":"2024-01-01 00:01:00","k":"\303\274","n":3}\377\377\377\377\000\000\0004{"window_start":"2024-01-01 00:02:00","k":"a","n":2}\377\377\377\377\000\000\0005{"window_start":"2024-01-01 00:02:00","k":"\303\274","n":3}\377\377\377\377\000\000\0004{"window_start":"2024-01-01 00:03:00","k":"b","n":2}\377\377\377\377\000\000\0005{"window_start":"2024-01-01 00:03:00","k":"\303\274","n":3}\377\377\377\377\000\000\0004{"window_start":"2024-01-01 00:04:00","k":"a","n":1}\377\377\377\377\000\000\0004{"window_start":"2024-01-01 00:04:00","k":"b","n":2}\377\377\377\377\000\000\0005{"window_start":"2024-01-01 00:04:00","k":"\303\274","n":1}\377\377\377\377\000\000\0004{"window_start":"2024-01-01 00:05:00","k":"a","n":1}\377\377\377\377\000\000\0004{"window_start":"2024-01-01 00:05:00","k":"b","n":1}\377\377\377\377\000\000\0005{"window_start":"2024-01-01 00:05:00","k":"\303\274","n":3}\377\377\377\377\000\000\0004{"window_start":"2024-01-01 00:06:00","k":"a","n":3}\377\377\377\377\000\000\0004{"window_start":"2024-01-01 00:06:00","k":"b","n":2}\377\377\377\377\000\000\0004{"window_start":"2024-01-01 00:07:00","k":"a","n":3}\377\377\377\377\000\000\0005{"window_start":"2024-01-01 00:07:00","k":"\303\274","n":2}\377\377\377\377\000\000\0005{"window_start":"2024-01-01 00:08:00","k":"\303\274","n":4}');
INSERT INTO test.outbox VALUES (3, 'pgweir', '');
INSERT INTO test.outbox VALUES (4, 'pgweir <UUID> topic <COPIES>', '\000\000\000\026>N\237\350L\205u\250\372Q\177\350\251%c\022\006\274\223\252\332\006\021\307\024\226J{&L\201\350\270!T\272\377\377\377\377\000\000\000\022{"id":50,"k":"\303\274"}\377\377\377\377\000\000\000\021{"id":52,"k":"a"}\377\377\377\377\000\000\000\022{"id":54,"k":"\303\274"}\377\377\377\377\000\000\000\022{"id":56,"k":"\303\274"}\377\377\377\377\000\000\000\021{"id":58,"k":"a"}\377\377\377\377\000\000\000\021{"id":60,"k":"b"}\377\377\377\377\000\000\000\022{"id":49,"k":"\303\274"}\377\377\377\377\000\000\000\021{"id":51,"k":"b"}\377\377\377\377\000\000\000\021{"id":53,"k":"a"}\377\377\377\377\000\000\000\021{"id":55,"k":"b"}\377\377\377\377\000\000\000\021{"id":57,"k":"a"}\377\377\377\377\000\000\000\022{"id":59,"k":"\303\274"}');
INSERT INTO test.outbox VALUES (5, 'pgweir <UUID> topic <UPSERTS>', '\000\000\000\026>N\320\210\320\342\245qK\257\031\246A2\231\234\244\323\316\310\313\362\311\263-\3543N\250uk\273tM\305|\000\000\000/{"window_start":"2024-01-01 00:01:00","k":"\303\274"}\377\377\377\377\000\000\000/{"window_start":"2024-01-01 00:03:00","k":"\303\274"}\377\377\377\377\000\000\000.{"window_start":"2024-01-01 00:07:00","k":"a"}\377\377\377\377\000\000\000/{"window_start":"2024-01-01 00:04:00","k":"\303\274"}\000\000\0005{"window_start":"2024-01-01 00:04:00","k":"\303\274","n":2}\000\000\000.{"window_start":"2024-01-01 00:06:00","k":"b"}\000\000\0004{"window_start":"2024-01-01 00:06:00","k":"b","n":3}\000\000\000.{"window_start":"2024-01-01 00:02:00","k":"b"}\000\000\0004{"window_start":"2024-01-01 00:02:00","k":"b","n":1}\000\000\000.{"window_start":"2024-01-01 00:03:00","k":"a"}\000\000\0004{"window_start":"2024-01-01 00:03:00","k":"a","n":1}\000\000\000.{"window_start":"2024-01-01 00:07:00","k":"b"}\000\000\0004{"window_start":"2024-01-01 00:07:00","k":"b","n":1}\000\000\000.{"window_start":"2024-01-01 00:08:00","k":"a"}\000\000\0004{"window_start":"2024-01-01 00:08:00","k":"a","n":1}');
INSERT INTO test.outbox VALUES (6, 'pgweir', '');
