-- What the program at commit 32358c3 stored. Recorded by TestUpgrade; never edit it.
INSERT INTO pgweir.dead_letters OVERRIDING SYSTEM VALUE VALUES
('1', 'job', 'copies', 'events', '<EVENTS>', '0', '4', '0', '2027-01-04 13:13:09.152+00', E'\\x3130', E'\\x7b226b223a2022c3bc222c202276223a20312c20226964223a2031302c20227473223a2022323032342d30312d30315430303a30313a35332e3031222c20226c617465223a2066616c73652c20227072696365223a2031352e31312c202276697369746f72223a2022757365722033227d', NULL, NULL, 'the row for table copies violates check constraint picky', '2027-01-04 13:13:09.34704+00', NULL, '161857', NULL, NULL, NULL),
('2', 'job', 'copies', 'events', '<EVENTS>', '1', '3', '0', '2027-01-04 13:13:09.152+00', E'\\x37', E'\\x3c62726f6b656e3e7b226b223a202262222c202276223a20332c20226964223a20372c20227473223a2022323032342d30312d30315430303a30313a31362e303037222c20226c617465223a2066616c73652c20227072696365223a20302e30362c202276697369746f72223a2022757365722033227d', NULL, NULL, E'malformed JSON at byte 1: expected an object, found "<broken>{\\"k\\": \\"b\\", \\"v\\": 3, \\"id\\": 7, \\"ts\\": \\"2024-01-01T00:01:"...', '2027-01-04 13:13:09.34704+00', NULL, '161857', '{minutes}', NULL, NULL),
('3', 'job', 'copies', 'events', '<EVENTS>', '1', '27', '0', '2027-01-04 13:13:09.429+00', E'\\x3535', E'\\x7b226b223a202262222c202276223a20372c20226964223a2035352c20227473223a2022323032342d30312d30315430303a30373a34352e303535222c20226c617465223a20747275652c20227072696365223a2037382e35392c202276697369746f72223a2022757365722031227d', NULL, NULL, 'the row for table copies violates check constraint picky', '2027-01-04 13:13:09.685939+00', NULL, '161895', NULL, NULL, NULL),
('4', 'job', 'copies', 'events', '<EVENTS>', '0', '25', '0', '2027-01-04 13:13:09.429+00', E'\\x3532', E'\\x3c62726f6b656e3e7b226b223a202261222c202276223a20352c20226964223a2035322c20227473223a2022323032342d30312d30315430303a30383a31302e303532222c20226c617465223a20747275652c20227072696365223a2031342e33362c202276697369746f72223a2022757365722032227d', NULL, NULL, E'malformed JSON at byte 1: expected an object, found "<broken>{\\"k\\": \\"a\\", \\"v\\": 5, \\"id\\": 52, \\"ts\\": \\"2024-01-01T00:08"...', '2027-01-04 13:13:09.685939+00', NULL, '161895', '{minutes}', NULL, NULL);
SELECT setval('pgweir.dead_letters_id_seq', 4);

CREATE TABLE pgweir.job_q1_state (slice_start timestamp without time zone, key_hash bigint, k text COLLATE "C", row_count bigint, a2_sum_price_n bigint, a2_sum_price numeric) WITH (fillfactor=80, autovacuum_vacuum_scale_factor=0.05, autovacuum_vacuum_threshold=5000);
ALTER TABLE pgweir.job_q1_state REPLICA IDENTITY FULL;
CREATE INDEX job_q1_state_slice_start_key_hash_idx ON pgweir.job_q1_state USING btree (slice_start, key_hash);
COMMENT ON TABLE pgweir.job_q1_state IS 'One row for each slice of time and key, for stage 1 of job job.';
INSERT INTO pgweir.job_q1_state VALUES
('2024-01-01 00:00:00', '1679792701', 'b', '2', '2', '141.16'),
('2024-01-01 00:00:00', '1892086157', 'ü', '3', '3', '115.00'),
('2024-01-01 00:01:00', '1580666249', 'a', '1', '1', '10.55'),
('2024-01-01 00:01:00', '1892086157', 'ü', '4', '4', '62.05'),
('2024-01-01 00:02:00', '1580666249', 'a', '2', '2', '111.29'),
('2024-01-01 00:02:00', '1679792701', 'b', '1', '1', '-2.01'),
('2024-01-01 00:02:00', '1892086157', 'ü', '3', '3', '83.26'),
('2024-01-01 00:03:00', '1580666249', 'a', '1', '1', '65.09'),
('2024-01-01 00:03:00', '1679792701', 'b', '2', '2', '45.98'),
('2024-01-01 00:03:00', '1892086157', 'ü', '5', '5', '63.76'),
('2024-01-01 00:04:00', '1580666249', 'a', '1', '1', '10.95'),
('2024-01-01 00:04:00', '1679792701', 'b', '2', '2', '25.99'),
('2024-01-01 00:04:00', '1892086157', 'ü', '2', '2', '5.04'),
('2024-01-01 00:05:00', '1580666249', 'a', '1', '1', '57.17'),
('2024-01-01 00:05:00', '1679792701', 'b', '1', '1', '17.29'),
('2024-01-01 00:05:00', '1892086157', 'ü', '3', '3', '141.08'),
('2024-01-01 00:06:00', '1580666249', 'a', '3', '3', '115.34'),
('2024-01-01 00:06:00', '1679792701', 'b', '3', '3', '110.48'),
('2024-01-01 00:07:00', '1580666249', 'a', '4', '4', '178.58'),
('2024-01-01 00:07:00', '1679792701', 'b', '1', '1', '78.59'),
('2024-01-01 00:07:00', '1892086157', 'ü', '2', '2', '23.46'),
('2024-01-01 00:08:00', '1892086157', 'ü', '5', '5', '174.86'),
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

CREATE TABLE copies (id INT, k STRING)
WITH (''connector'' = ''jdbc'', ''url'' = ''jdbc:postgresql://postgres/postgres'', ''table-name'' = ''copies'');
INSERT INTO copies
SELECT id, k FROM events;
', 'INSERT copies writes table copies
  id = id
  k = k
  FROM events

INSERT minutes writes table minutes with key k, window_start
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
  column id INT
  column k STRING
  column price DECIMAL(10, 2)
  column ts TIMESTAMP(3)
  event time ts = ts
  watermark delay 5 s
', '{"after": ["minutes from stage 1: n BIGINT = count", "minutes from stage 1: total DECIMAL(20, 2) = ASSIGN(sum_price AS DECIMAL(20, 2))", "stage 1: rows appear when their window closes"], "before": ["copies from events: id INT = id", "copies from events: k STRING = k", "events: column id INT", "events: column k STRING", "events: column price DECIMAL(10, 2)", "events: column ts TIMESTAMP(3)", "events: event time ts = ts", "events: format json", "events: watermark delay 5 s"], "version": 2, "identity": ["copies from events", "copies writes table copies", "events reads topic <EVENTS>", "minutes from stage 1", "minutes from stage 1: k STRING = k", "minutes from stage 1: window_start TIMESTAMP(3) = window_start", "minutes writes table minutes with key k, window_start", "stage 1 from events", "stage 1 from events: key k STRING = k", "stage 1 from events: time TIMESTAMP(3) = ts", "stage 1 from events: value price DECIMAL(10, 2) = price", "stage 1: TUMBLE of 1 min", "stage 1: count = COUNT(*)", "stage 1: sum_price = SUM(price)", "time zone UTC"]}', '1', 'UTC', '00:00:00', 'true', 'false', '2024-01-01 00:09:39.047', '60', '114', '0', '0', '6', '71', '5', '11.363', NULL, NULL, '2027-01-04 13:13:09.698378+00', '2027-01-04 13:13:09.292188+00', '10', '{"records": {"copies": {"taken": 56, "faulty": 4}, "minutes": {"taken": 58, "faulty": 2}}, "refusals": {"minutes": {"taken": 20, "faulty": 8}}}', '{}');
INSERT INTO pgweir.offsets VALUES
('job', 'events', '<EVENTS>', '0', 'r5HiJJcLSX6CP63C8IyADw', '0', '30', '30', '2024-01-01 00:09:49.048', 'false', 'vm/11652/c1aebe1d', '29', '-7720884217449921029'),
('job', 'events', '<EVENTS>', '1', 'r5HiJJcLSX6CP63C8IyADw', '0', '30', '30', '2024-01-01 00:09:39.047', 'false', 'vm/11652/c1aebe1d', '29', '2038793406903931339');
INSERT INTO pgweir.refused_rows VALUES
('job', '1', 'minutes', '2024-01-01 00:00:00', '2024-01-01 00:01:00', '1679792701', 'k="b"', 'the row for table minutes violates check constraint picky', '2027-01-04 13:13:09.34704+00', NULL, NULL, NULL),
('job', '1', 'minutes', '2024-01-01 00:02:00', '2024-01-01 00:03:00', '1679792701', 'k="b"', 'the row for table minutes violates check constraint picky', '2027-01-04 13:13:09.685939+00', NULL, NULL, NULL),
('job', '1', 'minutes', '2024-01-01 00:03:00', '2024-01-01 00:04:00', '1679792701', 'k="b"', 'the row for table minutes violates check constraint picky', '2027-01-04 13:13:09.34704+00', NULL, NULL, NULL),
('job', '1', 'minutes', '2024-01-01 00:04:00', '2024-01-01 00:05:00', '1679792701', 'k="b"', 'the row for table minutes violates check constraint picky', '2027-01-04 13:13:09.34704+00', NULL, NULL, NULL),
('job', '1', 'minutes', '2024-01-01 00:05:00', '2024-01-01 00:06:00', '1679792701', 'k="b"', 'the row for table minutes violates check constraint picky', '2027-01-04 13:13:09.34704+00', NULL, NULL, NULL),
('job', '1', 'minutes', '2024-01-01 00:06:00', '2024-01-01 00:07:00', '1679792701', 'k="b"', 'the row for table minutes violates check constraint picky', '2027-01-04 13:13:09.685939+00', NULL, NULL, NULL),
('job', '1', 'minutes', '2024-01-01 00:07:00', '2024-01-01 00:08:00', '1679792701', 'k="b"', 'the row for table minutes violates check constraint picky', '2027-01-04 13:13:09.685939+00', NULL, NULL, NULL);
INSERT INTO pgweir.result_tables VALUES
('job', 'public', 'copies', 'false', 'false'),
('job', 'public', 'minutes', 'true', 'false');
INSERT INTO pgweir.schema_migrations VALUES
('13', 'false');
INSERT INTO pgweir.slices VALUES
('job', '1', '2024-01-01 00:00:00', '2024-01-01 00:00:00', '2024-01-01 00:01:00', '2', '0', '2027-01-04 13:13:09.34704+00', 'false', 'false'),
('job', '1', '2024-01-01 00:01:00', '2024-01-01 00:01:00', '2024-01-01 00:02:00', '2', '0', '2027-01-04 13:13:09.685939+00', 'false', 'true'),
('job', '1', '2024-01-01 00:02:00', '2024-01-01 00:02:00', '2024-01-01 00:03:00', '3', '0', '2027-01-04 13:13:09.685939+00', 'false', 'true'),
('job', '1', '2024-01-01 00:03:00', '2024-01-01 00:03:00', '2024-01-01 00:04:00', '3', '0', '2027-01-04 13:13:09.685939+00', 'false', 'true'),
('job', '1', '2024-01-01 00:04:00', '2024-01-01 00:04:00', '2024-01-01 00:05:00', '3', '0', '2027-01-04 13:13:09.685939+00', 'false', 'true'),
('job', '1', '2024-01-01 00:05:00', '2024-01-01 00:05:00', '2024-01-01 00:06:00', '3', '0', '2027-01-04 13:13:09.34704+00', 'false', 'false'),
('job', '1', '2024-01-01 00:06:00', '2024-01-01 00:06:00', '2024-01-01 00:07:00', '2', '0', '2027-01-04 13:13:09.685939+00', 'false', 'true'),
('job', '1', '2024-01-01 00:07:00', '2024-01-01 00:07:00', '2024-01-01 00:08:00', '3', '0', '2027-01-04 13:13:09.685939+00', 'false', 'true'),
('job', '1', '2024-01-01 00:08:00', '2024-01-01 00:08:00', '2024-01-01 00:09:00', '1', '0', '2027-01-04 13:13:09.685939+00', 'false', 'true'),
('job', '1', '2024-01-01 00:09:00', '2024-01-01 00:09:00', '2024-01-01 00:10:00', '3', '0', '2027-01-04 13:13:09.685939+00', 'false', 'false');
INSERT INTO pgweir.sources VALUES
('job', 'events', '00:00:05', '{id,k,price,ts}', '{}', '{127.0.0.1:29192}', 'earliest-offset');
INSERT INTO pgweir.stages VALUES
('job', '1', 'minutes', '{events}', 'job_q1_state', 'job_q1_open', 'TUMBLE', '00:01:00', '00:00:00', '00:00:00', 'false', 'false', '2024-01-01 00:09:39.047', '2024-01-01 00:09:00', '2024-01-01 00:10:00', '00:00:00', '{}', '0', 'false', 'false');
INSERT INTO public.copies VALUES
('1', 'b'),
('11', 'a'),
('12', 'ü'),
('13', 'a'),
('14', 'ü'),
('15', 'ü'),
('16', 'b'),
('17', 'ü'),
('18', 'ü'),
('19', 'ü'),
('2', 'ü'),
('20', 'b'),
('21', 'ü'),
('22', 'b'),
('23', 'b'),
('24', 'a'),
('25', 'ü'),
('26', 'a'),
('27', 'ü'),
('28', 'b'),
('29', 'ü'),
('3', 'ü'),
('30', 'a'),
('31', 'b'),
('32', 'b'),
('33', 'a'),
('34', 'a'),
('35', 'ü'),
('36', 'a'),
('37', 'a'),
('38', 'ü'),
('39', 'a'),
('4', 'b'),
('40', 'ü'),
('41', 'ü'),
('42', 'ü'),
('43', 'ü'),
('44', 'b'),
('45', 'a'),
('46', 'a'),
('47', 'b'),
('48', 'ü'),
('49', 'ü'),
('5', 'ü'),
('50', 'ü'),
('51', 'b'),
('53', 'a'),
('54', 'ü'),
('56', 'ü'),
('57', 'a'),
('58', 'a'),
('59', 'ü'),
('6', 'ü'),
('60', 'b'),
('8', 'ü'),
('9', 'a');
INSERT INTO public.minutes VALUES
('2024-01-01 00:00:00', 'ü', '3', '115.00'),
('2024-01-01 00:01:00', 'a', '1', '10.55'),
('2024-01-01 00:01:00', 'ü', '4', '62.05'),
('2024-01-01 00:02:00', 'a', '2', '111.29'),
('2024-01-01 00:02:00', 'ü', '3', '83.26'),
('2024-01-01 00:03:00', 'a', '1', '65.09'),
('2024-01-01 00:03:00', 'ü', '5', '63.76'),
('2024-01-01 00:04:00', 'a', '1', '10.95'),
('2024-01-01 00:04:00', 'ü', '2', '5.04'),
('2024-01-01 00:05:00', 'a', '1', '57.17'),
('2024-01-01 00:05:00', 'ü', '3', '141.08'),
('2024-01-01 00:06:00', 'a', '3', '115.34'),
('2024-01-01 00:07:00', 'a', '4', '178.58'),
('2024-01-01 00:07:00', 'ü', '2', '23.46'),
('2024-01-01 00:08:00', 'ü', '5', '174.86');

CREATE VIEW pgweir.job_q1_open AS SELECT w.window_start, w.window_end, s.k, sum(s.row_count)::bigint AS count, CASE WHEN NULLIF(sum(s.a2_sum_price_n), 0::numeric) > 0::numeric THEN sum(s.a2_sum_price) ELSE NULL::numeric END AS sum_price, sum(s.row_count)::bigint AS row_count FROM pgweir.job_q1_state s, LATERAL ( SELECT e.e - '00:01:00'::interval AS window_start, e.e AS window_end FROM generate_series(date_bin('00:01:00'::interval, s.slice_start, '1970-01-01 00:00:00'::timestamp without time zone + '00:01:00'::interval) + '00:01:00'::interval, s.slice_start + '00:01:00'::interval, '00:01:00'::interval) e(e)) w WHERE s.slice_start > ((( SELECT COALESCE(stages.watermark, '-infinity'::timestamp without time zone) + '00:00:00.001'::interval FROM pgweir.stages WHERE stages.job = 'job'::text AND stages.number = 1)) - '00:01:00'::interval) AND w.window_start <= s.slice_start AND w.window_end > (( SELECT COALESCE(stages.watermark, '-infinity'::timestamp without time zone) + '00:00:00.001'::interval FROM pgweir.stages WHERE stages.job = 'job'::text AND stages.number = 1)) GROUP BY w.window_start, w.window_end, s.key_hash, s.k HAVING sum(s.row_count)::bigint > 0;
COMMENT ON VIEW pgweir.job_q1_open IS 'The windows of INSERT INTO minutes that the watermark has not closed, with their aggregates so far.';
