-- What the program at commit 32358c3 stored. Recorded by TestUpgrade; never edit it.

CREATE TABLE pgweir.job_q1_state (slice_start timestamp without time zone, key_hash bigint, k text COLLATE "C", row_count bigint, a2_sum_price_n bigint, a2_sum_price numeric) WITH (fillfactor=80, autovacuum_vacuum_scale_factor=0.05, autovacuum_vacuum_threshold=5000);
ALTER TABLE pgweir.job_q1_state REPLICA IDENTITY FULL;
CREATE INDEX job_q1_state_slice_start_key_hash_idx ON pgweir.job_q1_state USING btree (slice_start, key_hash);
COMMENT ON TABLE pgweir.job_q1_state IS 'One row for each slice of time and key, for stage 1 of job job.';
INSERT INTO pgweir.job_q1_state VALUES
('2024-01-01 00:09:00', '1580666249', 'a', '3', '3', '145.14'),
('2024-01-01 00:09:00', '1679792701', 'b', '2', '2', '59.12'),
('2024-01-01 00:09:00', '1892086157', 'ü', '1', '1', '-6.16');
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

CREATE TABLE minutes (window_start TIMESTAMP(3), k STRING, n BIGINT, total DECIMAL(20, 2), PRIMARY KEY (window_start, k) NOT ENFORCED)
WITH (''connector'' = ''jdbc'', ''url'' = ''jdbc:postgresql://postgres/postgres'', ''table-name'' = ''minutes'');
INSERT INTO minutes
SELECT window_start, k, COUNT(*), SUM(price)
FROM tumbling GROUP BY window_start, window_end, k;
', 'INSERT minutes writes table minutes with key k, window_start
  window_start = window_start
  k = k
  n = count
  total = ASSIGN(sum_price AS DECIMAL(20, 2))
  FROM stage 1: TUMBLE of 1 min; rows appear when their window closes
    count = COUNT(*)
    sum_price = SUM(price)
    time = ts
    key k = k
    value price = price
    FROM events

SOURCE events reads topic <EVENTS>
  format json
  column k STRING
  column price DECIMAL(10, 2)
  column ts TIMESTAMP(3)
  event time ts = ts
  watermark delay 5 s
', '{"after": ["minutes from stage 1: n BIGINT = count", "minutes from stage 1: total DECIMAL(20, 2) = ASSIGN(sum_price AS DECIMAL(20, 2))", "stage 1: rows appear when their window closes"], "before": ["events: column k STRING", "events: column price DECIMAL(10, 2)", "events: column ts TIMESTAMP(3)", "events: event time ts = ts", "events: format json", "events: watermark delay 5 s"], "version": 2, "identity": ["events reads topic <EVENTS>", "minutes from stage 1", "minutes from stage 1: k STRING = k", "minutes from stage 1: window_start TIMESTAMP(3) = window_start", "minutes writes table minutes with key k, window_start", "stage 1 from events", "stage 1 from events: key k STRING = k", "stage 1 from events: time TIMESTAMP(3) = ts", "stage 1 from events: value price DECIMAL(10, 2) = price", "stage 1: TUMBLE of 1 min", "stage 1: count = COUNT(*)", "stage 1: sum_price = SUM(price)", "time zone UTC"]}', '1', 'UTC', '00:00:00', 'true', 'false', '2024-01-01 00:09:39.047', '60', '49', '0', '11', '0', '20', '0', '9.794', NULL, NULL, '2027-01-04 13:13:13.946184+00', '2027-01-04 13:13:12.575832+00', '0', '{"records": {"minutes": {"late": 11, "taken": 49}}, "refusals": {"minutes": {"taken": 20}}}', '{}');
INSERT INTO pgweir.late_events OVERRIDING SYSTEM VALUE VALUES
('1', 'job', 'minutes', 'events', '<EVENTS>', '0', '24', '0', '2027-01-04 13:13:13.672+00', E'\\x3530', E'\\x7b226b223a2022c3bc222c202276223a20332c20226964223a2035302c20227473223a2022323032342d30312d30315430303a30333a30382e3035222c20226c617465223a20747275652c20227072696365223a202d312e35302c202276697369746f72223a2022757365722032227d', NULL, NULL, 'its windows'' state was deleted: pgweir.state-retention is 1s', '2027-01-04 13:13:13.939782+00', NULL, NULL),
('10', 'job', 'minutes', 'events', '<EVENTS>', '1', '27', '0', '2027-01-04 13:13:13.672+00', E'\\x3535', E'\\x7b226b223a202262222c202276223a20372c20226964223a2035352c20227473223a2022323032342d30312d30315430303a30373a34352e303535222c20226c617465223a20747275652c20227072696365223a2037382e35392c202276697369746f72223a2022757365722031227d', NULL, NULL, 'its windows'' state was deleted: pgweir.state-retention is 1s', '2027-01-04 13:13:13.939782+00', NULL, NULL),
('11', 'job', 'minutes', 'events', '<EVENTS>', '1', '29', '0', '2027-01-04 13:13:13.672+00', E'\\x3539', E'\\x7b226b223a2022c3bc222c202276223a20352c20226964223a2035392c20227473223a2022323032342d30312d30315430303a30383a33382e303539222c20226c617465223a20747275652c20227072696365223a2034352e37342c202276697369746f72223a2022757365722030227d', NULL, NULL, 'its windows'' state was deleted: pgweir.state-retention is 1s', '2027-01-04 13:13:13.939782+00', NULL, NULL),
('2', 'job', 'minutes', 'events', '<EVENTS>', '0', '25', '0', '2027-01-04 13:13:13.672+00', E'\\x3532', E'\\x7b226b223a202261222c202276223a20352c20226964223a2035322c20227473223a2022323032342d30312d30315430303a30383a31302e303532222c20226c617465223a20747275652c20227072696365223a2031342e33362c202276697369746f72223a2022757365722032227d', NULL, NULL, 'its windows'' state was deleted: pgweir.state-retention is 1s', '2027-01-04 13:13:13.939782+00', NULL, NULL),
('3', 'job', 'minutes', 'events', '<EVENTS>', '0', '26', '0', '2027-01-04 13:13:13.672+00', E'\\x3534', E'\\x7b226b223a2022c3bc222c202276223a20392c20226964223a2035342c20227473223a2022323032342d30312d30315430303a30333a32352e303534222c20226c617465223a20747275652c20227072696365223a202d342e31322c202276697369746f72223a2022757365722033227d', NULL, NULL, 'its windows'' state was deleted: pgweir.state-retention is 1s', '2027-01-04 13:13:13.939782+00', NULL, NULL),
('4', 'job', 'minutes', 'events', '<EVENTS>', '0', '27', '0', '2027-01-04 13:13:13.672+00', E'\\x3536', E'\\x7b226b223a2022c3bc222c202276223a2031312c20226964223a2035362c20227473223a2022323032342d30312d30315430303a30343a33332e303536222c20226c617465223a20747275652c20227072696365223a20392e30382c202276697369746f72223a2022757365722034227d', NULL, NULL, 'its windows'' state was deleted: pgweir.state-retention is 1s', '2027-01-04 13:13:13.939782+00', NULL, NULL),
('5', 'job', 'minutes', 'events', '<EVENTS>', '0', '28', '0', '2027-01-04 13:13:13.672+00', E'\\x3538', E'\\x7b226b223a202261222c202276223a20392c20226964223a2035382c20227473223a2022323032342d30312d30315430303a30333a31342e303538222c20226c617465223a20747275652c20227072696365223a2036352e30392c202276697369746f72223a2022757365722033227d', NULL, NULL, 'its windows'' state was deleted: pgweir.state-retention is 1s', '2027-01-04 13:13:13.939782+00', NULL, NULL),
('6', 'job', 'minutes', 'events', '<EVENTS>', '0', '29', '0', '2027-01-04 13:13:13.672+00', E'\\x3630', E'\\x7b226b223a202262222c202276223a20322c20226964223a2036302c20227473223a2022323032342d30312d30315430303a30323a34332e3036222c20226c617465223a20747275652c20227072696365223a202d322e30312c202276697369746f72223a2022757365722030227d', NULL, NULL, 'its windows'' state was deleted: pgweir.state-retention is 1s', '2027-01-04 13:13:13.939782+00', NULL, NULL),
('7', 'job', 'minutes', 'events', '<EVENTS>', '1', '24', '0', '2027-01-04 13:13:13.672+00', E'\\x3439', E'\\x7b226b223a2022c3bc222c202276223a20372c20226964223a2034392c20227473223a2022323032342d30312d30315430303a30313a31382e303439222c20226c617465223a20747275652c20227072696365223a20302e37372c202276697369746f72223a2022757365722030227d', NULL, NULL, 'its windows'' state was deleted: pgweir.state-retention is 1s', '2027-01-04 13:13:13.939782+00', NULL, NULL),
('8', 'job', 'minutes', 'events', '<EVENTS>', '1', '25', '0', '2027-01-04 13:13:13.672+00', E'\\x3531', E'\\x7b226b223a202262222c202276223a20382c20226964223a2035312c20227473223a2022323032342d30312d30315430303a30363a32362e303531222c20226c617465223a20747275652c20227072696365223a2032372e37392c202276697369746f72223a2022757365722033227d', NULL, NULL, 'its windows'' state was deleted: pgweir.state-retention is 1s', '2027-01-04 13:13:13.939782+00', NULL, NULL),
('9', 'job', 'minutes', 'events', '<EVENTS>', '1', '26', '0', '2027-01-04 13:13:13.672+00', E'\\x3533', E'\\x7b226b223a202261222c202276223a20322c20226964223a2035332c20227473223a2022323032342d30312d30315430303a30373a30382e303533222c20226c617465223a20747275652c20227072696365223a2033312e37342c202276697369746f72223a2022757365722032227d', NULL, NULL, 'its windows'' state was deleted: pgweir.state-retention is 1s', '2027-01-04 13:13:13.939782+00', NULL, NULL);
SELECT setval('pgweir.late_events_id_seq', 11);
INSERT INTO pgweir.offsets VALUES
('job', 'events', '<EVENTS>', '0', 'zStdQh60TkemcV08Y87osQ', '0', '30', '30', '2024-01-01 00:09:49.048', 'false', 'vm/11826/c12b700e', '29', '-3662135998758435195'),
('job', 'events', '<EVENTS>', '1', 'zStdQh60TkemcV08Y87osQ', '0', '30', '30', '2024-01-01 00:09:39.047', 'false', 'vm/11826/c12b700e', '29', '6097541625595417175');
INSERT INTO pgweir.result_tables VALUES
('job', 'public', 'minutes', 'true', 'false');
INSERT INTO pgweir.schema_migrations VALUES
('13', 'false');
INSERT INTO pgweir.slices VALUES
('job', '1', '2024-01-01 00:09:00', '2024-01-01 00:09:00', '2024-01-01 00:10:00', '3', '0', '2027-01-04 13:13:13.939782+00', 'false', 'false');
INSERT INTO pgweir.sources VALUES
('job', 'events', '00:00:05', '{k,price,ts}', '{}', '{127.0.0.1:29192}', 'earliest-offset');
INSERT INTO pgweir.stages VALUES
('job', '1', 'minutes', '{events}', 'job_q1_state', 'job_q1_open', 'TUMBLE', '00:01:00', '00:00:00', '00:00:00', 'false', 'false', '2024-01-01 00:09:39.047', '2024-01-01 00:09:00', '2024-01-01 00:10:00', '00:00:00', '{["2024-01-01 00:00:00","2024-01-01 00:09:00")}', '1', 'false', 'false');

CREATE TABLE public.minutes (window_start timestamp without time zone NOT NULL, k text NOT NULL, n bigint, total numeric(20,2), PRIMARY KEY (window_start, k));
INSERT INTO public.minutes VALUES
('2024-01-01 00:00:00', 'b', '2', '141.16'),
('2024-01-01 00:00:00', 'ü', '3', '115.00'),
('2024-01-01 00:01:00', 'a', '1', '10.55'),
('2024-01-01 00:01:00', 'b', '1', '0.06'),
('2024-01-01 00:01:00', 'ü', '3', '61.28'),
('2024-01-01 00:02:00', 'a', '2', '111.29'),
('2024-01-01 00:02:00', 'ü', '3', '83.26'),
('2024-01-01 00:03:00', 'b', '2', '45.98'),
('2024-01-01 00:03:00', 'ü', '3', '69.38'),
('2024-01-01 00:04:00', 'a', '1', '10.95'),
('2024-01-01 00:04:00', 'b', '2', '25.99'),
('2024-01-01 00:04:00', 'ü', '1', '-4.04'),
('2024-01-01 00:05:00', 'a', '1', '57.17'),
('2024-01-01 00:05:00', 'b', '1', '17.29'),
('2024-01-01 00:05:00', 'ü', '3', '141.08'),
('2024-01-01 00:06:00', 'a', '3', '115.34'),
('2024-01-01 00:06:00', 'b', '2', '82.69'),
('2024-01-01 00:07:00', 'a', '3', '146.84'),
('2024-01-01 00:07:00', 'ü', '2', '23.46'),
('2024-01-01 00:08:00', 'ü', '4', '129.12');

CREATE VIEW pgweir.job_q1_open AS SELECT w.window_start, w.window_end, s.k, sum(s.row_count)::bigint AS count, CASE WHEN NULLIF(sum(s.a2_sum_price_n), 0::numeric) > 0::numeric THEN sum(s.a2_sum_price) ELSE NULL::numeric END AS sum_price, sum(s.row_count)::bigint AS row_count FROM pgweir.job_q1_state s, LATERAL ( SELECT e.e - '00:01:00'::interval AS window_start, e.e AS window_end FROM generate_series(date_bin('00:01:00'::interval, s.slice_start, '1970-01-01 00:00:00'::timestamp without time zone + '00:01:00'::interval) + '00:01:00'::interval, s.slice_start + '00:01:00'::interval, '00:01:00'::interval) e(e)) w WHERE s.slice_start > ((( SELECT COALESCE(stages.watermark, '-infinity'::timestamp without time zone) + '00:00:00.001'::interval FROM pgweir.stages WHERE stages.job = 'job'::text AND stages.number = 1)) - '00:01:00'::interval) AND w.window_start <= s.slice_start AND w.window_end > (( SELECT COALESCE(stages.watermark, '-infinity'::timestamp without time zone) + '00:00:00.001'::interval FROM pgweir.stages WHERE stages.job = 'job'::text AND stages.number = 1)) GROUP BY w.window_start, w.window_end, s.key_hash, s.k HAVING sum(s.row_count)::bigint > 0;
COMMENT ON VIEW pgweir.job_q1_open IS 'The windows of INSERT INTO minutes that the watermark has not closed, with their aggregates so far.';
