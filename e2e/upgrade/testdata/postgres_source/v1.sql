-- What the program at commit 1702d80 stored. Recorded by TestUpgrade; never edit it.

CREATE TABLE pgweir.job_q1_state (slice_start timestamp without time zone, key_hash bigint, k text COLLATE "C", row_count bigint, a2_sum_price_n bigint, a2_sum_price numeric) WITH (fillfactor=80, autovacuum_vacuum_scale_factor=0.05, autovacuum_vacuum_threshold=5000);
CREATE INDEX job_q1_state_slice_start_key_hash_idx ON pgweir.job_q1_state USING btree (slice_start, key_hash);
COMMENT ON TABLE pgweir.job_q1_state IS 'One row for each slice of time and key, for stage 1 of job job.';
INSERT INTO pgweir.job_q1_state VALUES
('2024-01-01 00:00:00', '1892086157', 'ü', '1', '1', '49.91'),
('2024-01-01 00:01:00', '1580666249', 'a', '1', '1', '10.55'),
('2024-01-01 00:01:00', '1892086157', 'ü', '2', '2', '-14.50'),
('2024-01-01 00:02:00', '1580666249', 'a', '1', '1', '48.38'),
('2024-01-01 00:02:00', '1679792701', 'b', '1', '1', '-2.01'),
('2024-01-01 00:02:00', '1892086157', 'ü', '3', '3', '83.26'),
('2024-01-01 00:03:00', '1580666249', 'a', '1', '1', '65.09'),
('2024-01-01 00:03:00', '1679792701', 'b', '2', '2', '45.98'),
('2024-01-01 00:03:00', '1892086157', 'ü', '4', '4', '65.26'),
('2024-01-01 00:04:00', '1580666249', 'a', '1', '1', '10.95'),
('2024-01-01 00:04:00', '1679792701', 'b', '2', '2', '25.99'),
('2024-01-01 00:04:00', '1892086157', 'ü', '1', '1', '-4.04'),
('2024-01-01 00:05:00', '1580666249', 'a', '1', '1', '57.17'),
('2024-01-01 00:05:00', '1679792701', 'b', '1', '1', '17.29'),
('2024-01-01 00:05:00', '1892086157', 'ü', '3', '3', '141.08'),
('2024-01-01 00:06:00', '1580666249', 'a', '3', '3', '115.34'),
('2024-01-01 00:06:00', '1679792701', 'b', '3', '3', '110.48'),
('2024-01-01 00:07:00', '1580666249', 'a', '3', '3', '146.84'),
('2024-01-01 00:07:00', '1679792701', 'b', '1', '1', '78.59'),
('2024-01-01 00:07:00', '1892086157', 'ü', '2', '2', '23.46'),
('2024-01-01 00:08:00', '1580666249', 'a', '1', '1', '14.36'),
('2024-01-01 00:08:00', '1892086157', 'ü', '4', '4', '129.12'),
('2024-01-01 00:09:00', '1580666249', 'a', '3', '3', '145.14'),
('2024-01-01 00:09:00', '1679792701', 'b', '2', '2', '59.12'),
('2024-01-01 00:09:00', '1892086157', 'ü', '1', '1', '-6.16');

CREATE TABLE pgweir.job_q2_distinct1 (slice_start timestamp without time zone, key_hash bigint, k text COLLATE "C", value_1 integer, row_count bigint) WITH (fillfactor=100, autovacuum_vacuum_scale_factor=0.05, autovacuum_vacuum_threshold=5000);
CREATE INDEX job_q2_distinct1_slice_start_key_hash_idx ON pgweir.job_q2_distinct1 USING btree (slice_start, key_hash);
COMMENT ON TABLE pgweir.job_q2_distinct1 IS 'The values of count_distinct_v, for stage 2 of job job.';
INSERT INTO pgweir.job_q2_distinct1 VALUES
('-infinity', '3394454922809667645', 'a', '4', '1'),
('-infinity', '3394454923140579630', 'a', '11', '1'),
('-infinity', '3394454923374393649', 'a', '3', '1'),
('-infinity', '3394454923650853443', 'a', '1', '1'),
('-infinity', '3394454923977560003', 'a', '7', '2'),
('-infinity', '3394454924155231116', 'a', '8', '1'),
('-infinity', '3394454924202363781', 'a', '5', '4'),
('-infinity', '3394454924384617822', 'a', '2', '1'),
('-infinity', '3394454924556059213', 'a', '6', '1'),
('-infinity', '3394454924580846669', 'a', '9', '1'),
('-infinity', '3607327357503742174', 'b', '8', '3'),
('-infinity', '3607327357735250455', 'b', '2', '1'),
('-infinity', '3607327358020240127', 'b', '7', '1'),
('-infinity', '3607327358577016737', 'b', '11', '2'),
('-infinity', '3607327358772828251', 'b', '9', '1'),
('-infinity', '3607327359233469278', 'b', '5', '3'),
('-infinity', '4063224083019468672', 'ü', '4', '1'),
('-infinity', '4063224083025730492', 'ü', '8', '3'),
('-infinity', '4063224083702082301', 'ü', '1', '4'),
('-infinity', '4063224083777587909', 'ü', '9', '5'),
('-infinity', '4063224083848171326', 'ü', '11', '1'),
('-infinity', '4063224083881709468', 'ü', '5', '1'),
('-infinity', '4063224084441513477', 'ü', '10', '1'),
('-infinity', '4063224084623912976', 'ü', '7', '1'),
('-infinity', '4063224084683064075', 'ü', '6', '1'),
('-infinity', '4063224084898620119', 'ü', '3', '3');

CREATE TABLE pgweir.job_q2_state (slice_start timestamp without time zone, key_hash bigint, k text COLLATE "C", row_count bigint, a1_avg_v_n bigint, a1_avg_v numeric, a3_count_distinct_v bigint, a4_sum_price_n bigint, a4_sum_price numeric) WITH (fillfactor=80, autovacuum_vacuum_scale_factor=0.05, autovacuum_vacuum_threshold=5000);
CREATE INDEX job_q2_state_slice_start_key_hash_idx ON pgweir.job_q2_state USING btree (slice_start, key_hash);
COMMENT ON TABLE pgweir.job_q2_state IS 'One row for each slice of time and key, for stage 2 of job job.';
INSERT INTO pgweir.job_q2_state VALUES
('-infinity', '1580666249', 'a', '15', '14', '78', '10', '15', '613.82'),
('-infinity', '1679792701', 'b', '12', '11', '79', '6', '12', '335.44'),
('-infinity', '1892086157', 'ü', '21', '21', '125', '10', '21', '467.39');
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

CREATE TABLE orders (
  id INT, k STRING, v INT, price DECIMAL(10, 2), ts TIMESTAMP(3),
  WATERMARK FOR ts AS ts - INTERVAL ''5'' SECOND
) WITH (''connector'' = ''postgres-cdc'', ''hostname'' = ''postgres'', ''database-name'' = ''postgres'', ''table-name'' = ''orders'');

CREATE TABLE minutes (window_start TIMESTAMP(3), k STRING, n BIGINT, total DECIMAL(20, 2), PRIMARY KEY (window_start, k) NOT ENFORCED)
WITH (''connector'' = ''jdbc'', ''url'' = ''jdbc:postgresql://postgres/postgres'', ''table-name'' = ''minutes'');
INSERT INTO minutes
SELECT window_start, k, COUNT(*), SUM(price)
FROM TUMBLE(TABLE orders, DESCRIPTOR(ts), INTERVAL ''1'' MINUTE) GROUP BY window_start, window_end, k;

CREATE TABLE totals (k STRING, n BIGINT, total DECIMAL(20, 2), mean INT, kinds BIGINT, PRIMARY KEY (k) NOT ENFORCED)
WITH (''connector'' = ''jdbc'', ''url'' = ''jdbc:postgresql://postgres/postgres'', ''table-name'' = ''totals'');
INSERT INTO totals
SELECT k, COUNT(*), SUM(price), AVG(v), COUNT(DISTINCT v) FROM orders GROUP BY k;

CREATE TABLE mirror (id INT, k STRING, price DECIMAL(10, 2), PRIMARY KEY (id) NOT ENFORCED)
WITH (''connector'' = ''jdbc'', ''url'' = ''jdbc:postgresql://postgres/postgres'', ''table-name'' = ''mirror'');
INSERT INTO mirror
SELECT id, k, price FROM orders;
', 'INSERT minutes writes table minutes with key k, window_start
  window_start = window_start
  k = k
  n = count
  total = ASSIGN(sum_price AS DECIMAL(20, 2))
  FROM stage 1: TUMBLE of 1 min, with updates and deletes; rows appear when their window closes
    count = COUNT(*)
    sum_price = SUM(price)
    time = ts
    key k = k
    value price = price
    FROM orders

INSERT mirror writes table mirror with key id
  id = id
  k = k
  price = price
  FROM orders

INSERT totals writes table totals with key k
  k = k
  n = count
  total = ASSIGN(sum_price AS DECIMAL(20, 2))
  mean = avg_v
  kinds = count_distinct_v
  FROM stage 2: no window, with updates and deletes; rows appear as they change
    avg_v = AVG(v)
    count = COUNT(*)
    count_distinct_v = COUNT(DISTINCT v)
    sum_price = SUM(price)
    key k = k
    value price = price
    value v = v
    FROM orders

SOURCE orders reads the changes of table public.orders
  format debezium-json
  column id INT
  column k STRING
  column v INT
  column price DECIMAL(10, 2)
  column ts TIMESTAMP(3)
  event time ts = ts
  watermark delay 5 s
', '{"after": ["minutes from stage 1: n BIGINT = count", "minutes from stage 1: total DECIMAL(20, 2) = ASSIGN(sum_price AS DECIMAL(20, 2))", "stage 1: rows appear when their window closes", "stage 2: rows appear as they change", "totals from stage 2: kinds BIGINT = count_distinct_v", "totals from stage 2: mean INT = avg_v", "totals from stage 2: n BIGINT = count", "totals from stage 2: total DECIMAL(20, 2) = ASSIGN(sum_price AS DECIMAL(20, 2))"], "before": ["mirror from orders: k STRING = k", "mirror from orders: price DECIMAL(10, 2) = price", "orders: column id INT", "orders: column k STRING", "orders: column price DECIMAL(10, 2)", "orders: column ts TIMESTAMP(3)", "orders: column v INT", "orders: event time ts = ts", "orders: format debezium-json", "orders: watermark delay 5 s"], "identity": ["minutes from stage 1", "minutes from stage 1: k STRING = k", "minutes from stage 1: window_start TIMESTAMP(3) = window_start", "minutes writes table minutes with key k, window_start", "mirror from orders", "mirror from orders: id INT = id", "mirror writes table mirror with key id", "orders reads the changes of table public.orders", "stage 1 from orders", "stage 1 from orders: key k STRING = k", "stage 1 from orders: time TIMESTAMP(3) = ts", "stage 1 from orders: value price DECIMAL(10, 2) = price", "stage 1: TUMBLE of 1 min, with updates and deletes", "stage 1: count = COUNT(*)", "stage 1: sum_price = SUM(price)", "stage 2 from orders", "stage 2 from orders: key k STRING = k", "stage 2 from orders: value price DECIMAL(10, 2) = price", "stage 2 from orders: value v INT = v", "stage 2: avg_v = AVG(v)", "stage 2: count = COUNT(*)", "stage 2: count_distinct_v = COUNT(DISTINCT v)", "stage 2: no window, with updates and deletes", "stage 2: sum_price = SUM(price)", "time zone UTC", "totals from stage 2", "totals from stage 2: k STRING = k", "totals writes table totals with key k"]}', '1', 'UTC', '00:00:10', 'true', 'false', '2024-01-01 00:09:49.048', '60', '192', '0', '0', '0', '85', '10', '11.144', NULL, NULL, '2027-01-02 14:18:16.023668+00', '2027-01-02 14:18:15.046184+00', '781c3900-5372-40c0-8e6c-47cf95d59535');
INSERT INTO pgweir.offsets VALUES
('job', 'orders', 'public.orders', '0', '', '0', '48807400', '48809752', '2024-01-01 00:09:49.048', 'false', 'vm/9162/bfb74250');
INSERT INTO pgweir.replication_slots VALUES
('job', '<UUID>', 'source public.orders', 'pgweir_<UUID_HEX>_10fa859f2a5b5334', '7726212395348233101', 'postgres://postgres@127.0.0.1:25432/<DATABASE>', '<DATABASE>', 'true', '{"k": {"type": "text", "number": 2}, "v": {"type": "integer", "number": 3}, "id": {"type": "integer", "number": 1}, "ts": {"type": "timestamp without time zone", "number": 5}, "price": {"type": "numeric(10,2)", "number": 4}}', NULL);
INSERT INTO pgweir.result_tables VALUES
('job', 'public', 'minutes', 'true'),
('job', 'public', 'mirror', 'true'),
('job', 'public', 'totals', 'true');
INSERT INTO pgweir.schema_migrations VALUES
('3', 'false');
INSERT INTO pgweir.slices VALUES
('job', '1', '2024-01-01 00:00:00', '2024-01-01 00:00:00', '2024-01-01 00:01:00', '1', '0', '2027-01-02 14:18:16.000129+00', 'false', 'true'),
('job', '1', '2024-01-01 00:01:00', '2024-01-01 00:01:00', '2024-01-01 00:02:00', '2', '0', '2027-01-02 14:18:16.000129+00', 'false', 'true'),
('job', '1', '2024-01-01 00:02:00', '2024-01-01 00:02:00', '2024-01-01 00:03:00', '3', '0', '2027-01-02 14:18:16.000129+00', 'false', 'true'),
('job', '1', '2024-01-01 00:03:00', '2024-01-01 00:03:00', '2024-01-01 00:04:00', '3', '0', '2027-01-02 14:18:16.000129+00', 'false', 'true'),
('job', '1', '2024-01-01 00:04:00', '2024-01-01 00:04:00', '2024-01-01 00:05:00', '3', '0', '2027-01-02 14:18:15.544392+00', 'false', 'false'),
('job', '1', '2024-01-01 00:05:00', '2024-01-01 00:05:00', '2024-01-01 00:06:00', '3', '0', '2027-01-02 14:18:15.544392+00', 'false', 'false'),
('job', '1', '2024-01-01 00:06:00', '2024-01-01 00:06:00', '2024-01-01 00:07:00', '2', '0', '2027-01-02 14:18:16.000129+00', 'false', 'true'),
('job', '1', '2024-01-01 00:07:00', '2024-01-01 00:07:00', '2024-01-01 00:08:00', '3', '0', '2027-01-02 14:18:16.000129+00', 'false', 'true'),
('job', '1', '2024-01-01 00:08:00', '2024-01-01 00:08:00', '2024-01-01 00:09:00', '2', '0', '2027-01-02 14:18:16.000129+00', 'false', 'true'),
('job', '1', '2024-01-01 00:09:00', '2024-01-01 00:09:00', '2024-01-01 00:10:00', '3', '0', '2027-01-02 14:18:16.000129+00', 'false', 'true'),
('job', '2', '-infinity', '-infinity', 'infinity', '3', '26', '2027-01-02 14:18:16.000129+00', 'false', 'false');
INSERT INTO pgweir.sources VALUES
('job', 'orders', '00:00:05', '{id,k,v,price,ts}', '{}');
INSERT INTO pgweir.stages VALUES
('job', '1', 'minutes', '{orders}', 'job_q1_state', 'job_q1_open', 'TUMBLE', '00:01:00', '00:00:00', '00:00:00', 'false', 'false', '2024-01-01 00:09:49.048', '2024-01-01 00:10:00', '2024-01-01 00:10:00', '00:00:00', '{}', '0'),
('job', '2', 'totals', '{orders}', 'job_q2_state', 'job_q2_open', 'no window', '00:00:00', '00:00:00', '00:00:00', 'false', 'true', NULL, 'infinity', 'infinity', '00:00:00', '{}', '0');

CREATE TABLE public.minutes (window_start timestamp without time zone NOT NULL, k text NOT NULL, n bigint, total numeric(20,2), PRIMARY KEY (window_start, k));
INSERT INTO public.minutes VALUES
('2024-01-01 00:00:00', 'ü', '1', '49.91'),
('2024-01-01 00:01:00', 'a', '1', '10.55'),
('2024-01-01 00:01:00', 'ü', '2', '-14.50'),
('2024-01-01 00:02:00', 'a', '1', '48.38'),
('2024-01-01 00:02:00', 'b', '1', '-2.01'),
('2024-01-01 00:02:00', 'ü', '3', '83.26'),
('2024-01-01 00:03:00', 'a', '1', '65.09'),
('2024-01-01 00:03:00', 'b', '2', '45.98'),
('2024-01-01 00:03:00', 'ü', '4', '65.26'),
('2024-01-01 00:04:00', 'a', '1', '10.95'),
('2024-01-01 00:04:00', 'b', '2', '25.99'),
('2024-01-01 00:04:00', 'ü', '1', '-4.04'),
('2024-01-01 00:05:00', 'a', '1', '57.17'),
('2024-01-01 00:05:00', 'b', '1', '17.29'),
('2024-01-01 00:05:00', 'ü', '3', '141.08'),
('2024-01-01 00:06:00', 'a', '3', '115.34'),
('2024-01-01 00:06:00', 'b', '3', '110.48'),
('2024-01-01 00:07:00', 'a', '3', '146.84'),
('2024-01-01 00:07:00', 'b', '1', '78.59'),
('2024-01-01 00:07:00', 'ü', '2', '23.46'),
('2024-01-01 00:08:00', 'a', '1', '14.36'),
('2024-01-01 00:08:00', 'ü', '4', '129.12'),
('2024-01-01 00:09:00', 'a', '3', '145.14'),
('2024-01-01 00:09:00', 'b', '2', '59.12'),
('2024-01-01 00:09:00', 'ü', '1', '-6.16');

CREATE TABLE public.mirror (id integer NOT NULL, k text, price numeric(10,2), PRIMARY KEY (id));
INSERT INTO public.mirror VALUES
('1', 'ü', '0.77'),
('10', 'a', '65.09'),
('12', 'ü', '11.96'),
('13', 'a', '48.38'),
('14', 'ü', '3.00'),
('15', 'ü', '68.30'),
('16', 'b', '25.18'),
('17', 'ü', '11.88'),
('18', 'ü', '-11.18'),
('19', 'ü', '68.68'),
('20', 'b', '20.80'),
('21', 'ü', '-4.04'),
('22', 'b', '3.28'),
('23', 'b', '22.71'),
('24', 'a', '10.95'),
('25', 'ü', '64.24'),
('26', 'a', '57.17'),
('27', 'ü', '13.39'),
('28', 'b', '17.29'),
('29', 'ü', '63.45'),
('3', 'ü', '49.91'),
('30', 'a', '51.95'),
('31', 'b', '25.17'),
('32', 'b', '57.52'),
('33', 'a', '10.56'),
('34', 'a', '52.83'),
('35', 'ü', '-2.98'),
('36', 'a', '24.50'),
('37', 'a', '78.54'),
('38', 'ü', '26.44'),
('39', 'a', '43.80'),
('4', 'a', '14.36'),
('40', 'ü', '19.50'),
('41', 'ü', '68.35'),
('42', 'ü', '23.26'),
('43', 'ü', '18.01'),
('44', 'b', '66.17'),
('45', 'a', '56.92'),
('46', 'a', '24.17'),
('47', 'b', '-7.05'),
('48', 'ü', '-6.16'),
('51', 'b', '27.79'),
('54', 'ü', '-4.12'),
('57', 'a', '64.05'),
('6', 'ü', '-15.27'),
('60', 'b', '-2.01'),
('7', 'b', '78.59'),
('9', 'a', '10.55');
INSERT INTO public.orders VALUES
('1', 'ü', '7', '0.77', '2024-01-01 00:01:18.049'),
('10', 'a', '9', '65.09', '2024-01-01 00:03:14.058'),
('12', 'ü', '10', '11.96', '2024-01-01 00:02:24.012'),
('13', 'a', '3', '48.38', '2024-01-01 00:02:34.013'),
('14', 'ü', '4', '3.00', '2024-01-01 00:02:43.014'),
('15', 'ü', '8', '68.30', '2024-01-01 00:02:57.015'),
('16', 'b', '5', '25.18', '2024-01-01 00:03:08.016'),
('17', 'ü', '3', '11.88', '2024-01-01 00:03:25.017'),
('18', 'ü', '9', '-11.18', '2024-01-01 00:03:40.018'),
('19', 'ü', '9', '68.68', '2024-01-01 00:03:46.019'),
('20', 'b', '5', '20.80', '2024-01-01 00:03:58.02'),
('21', 'ü', '8', '-4.04', '2024-01-01 00:04:19.021'),
('22', 'b', NULL, '3.28', '2024-01-01 00:04:26.022'),
('23', 'b', '5', '22.71', '2024-01-01 00:04:39.023'),
('24', 'a', '5', '10.95', '2024-01-01 00:04:55.024'),
('25', 'ü', '1', '64.24', '2024-01-01 00:05:04.025'),
('26', 'a', NULL, '57.17', '2024-01-01 00:05:18.026'),
('27', 'ü', '5', '13.39', '2024-01-01 00:05:29.027'),
('28', 'b', '11', '17.29', '2024-01-01 00:05:42.028'),
('29', 'ü', '8', '63.45', '2024-01-01 00:05:54.029'),
('3', 'ü', '1', '49.91', '2024-01-01 00:00:25.003'),
('30', 'a', '1', '51.95', '2024-01-01 00:06:07.03'),
('31', 'b', '8', '25.17', '2024-01-01 00:06:18.031'),
('32', 'b', '9', '57.52', '2024-01-01 00:06:34.032'),
('33', 'a', '2', '10.56', '2024-01-01 00:06:43.033'),
('34', 'a', '4', '52.83', '2024-01-01 00:06:54.034'),
('35', 'ü', '1', '-2.98', '2024-01-01 00:07:09.035'),
('36', 'a', '7', '24.50', '2024-01-01 00:07:25.036'),
('37', 'a', '11', '78.54', '2024-01-01 00:07:35.037'),
('38', 'ü', '9', '26.44', '2024-01-01 00:07:44.038'),
('39', 'a', '5', '43.80', '2024-01-01 00:07:57.039'),
('4', 'a', '5', '14.36', '2024-01-01 00:08:10.052'),
('40', 'ü', '3', '19.50', '2024-01-01 00:08:15.04'),
('41', 'ü', '3', '68.35', '2024-01-01 00:08:22.041'),
('42', 'ü', '9', '23.26', '2024-01-01 00:08:37.042'),
('43', 'ü', '11', '18.01', '2024-01-01 00:08:54.043'),
('44', 'b', '8', '66.17', '2024-01-01 00:09:06.044'),
('45', 'a', '7', '56.92', '2024-01-01 00:09:12.045'),
('46', 'a', '6', '24.17', '2024-01-01 00:09:23.046'),
('47', 'b', '11', '-7.05', '2024-01-01 00:09:44.047'),
('48', 'ü', '6', '-6.16', '2024-01-01 00:09:54.048'),
('51', 'b', '8', '27.79', '2024-01-01 00:06:26.051'),
('54', 'ü', '9', '-4.12', '2024-01-01 00:03:25.054'),
('57', 'a', '5', '64.05', '2024-01-01 00:09:43.057'),
('6', 'ü', '1', '-15.27', '2024-01-01 00:01:04.006'),
('60', 'b', '2', '-2.01', '2024-01-01 00:02:43.06'),
('7', 'b', '7', '78.59', '2024-01-01 00:07:45.055'),
('9', 'a', '8', '10.55', '2024-01-01 00:01:46.009');

CREATE TABLE public.totals (k text NOT NULL, n bigint, total numeric(20,2), mean integer, kinds bigint, PRIMARY KEY (k)) WITH (fillfactor=80);
INSERT INTO public.totals VALUES
('a', '15', '613.82', '5', '10'),
('b', '12', '335.44', '7', '6'),
('ü', '21', '467.39', '5', '10');

CREATE VIEW pgweir.job_q1_open AS SELECT w.window_start, w.window_end, s.k, sum(s.row_count)::bigint AS count, CASE WHEN NULLIF(sum(s.a2_sum_price_n), 0::numeric) > 0::numeric THEN sum(s.a2_sum_price) ELSE NULL::numeric END AS sum_price, sum(s.row_count)::bigint AS row_count FROM pgweir.job_q1_state s, LATERAL ( SELECT e.e - '00:01:00'::interval AS window_start, e.e AS window_end FROM generate_series(date_bin('00:01:00'::interval, s.slice_start, '1970-01-01 00:00:00'::timestamp without time zone + '00:01:00'::interval) + '00:01:00'::interval, s.slice_start + '00:01:00'::interval, '00:01:00'::interval) e(e)) w WHERE s.slice_start > ((( SELECT COALESCE(stages.watermark, '-infinity'::timestamp without time zone) + '00:00:00.001'::interval FROM pgweir.stages WHERE stages.job = 'job'::text AND stages.number = 1)) - '00:01:00'::interval) AND w.window_start <= s.slice_start AND w.window_end > (( SELECT COALESCE(stages.watermark, '-infinity'::timestamp without time zone) + '00:00:00.001'::interval FROM pgweir.stages WHERE stages.job = 'job'::text AND stages.number = 1)) GROUP BY w.window_start, w.window_end, s.key_hash, s.k HAVING sum(s.row_count)::bigint > 0;
COMMENT ON VIEW pgweir.job_q1_open IS 'The windows of INSERT INTO minutes that the watermark has not closed, with their aggregates so far.';

CREATE VIEW pgweir.job_q2_open AS SELECT s.k, div(sum(s.a1_avg_v), NULLIF(sum(s.a1_avg_v_n), 0::numeric)) AS avg_v, sum(s.row_count)::bigint AS count, sum(s.a3_count_distinct_v)::bigint AS count_distinct_v, CASE WHEN NULLIF(sum(s.a4_sum_price_n), 0::numeric) > 0::numeric THEN sum(s.a4_sum_price) ELSE NULL::numeric END AS sum_price, sum(s.row_count)::bigint AS row_count FROM pgweir.job_q2_state s GROUP BY s.key_hash, s.k HAVING sum(s.row_count)::bigint > 0;
COMMENT ON VIEW pgweir.job_q2_open IS 'The windows of INSERT INTO totals that the watermark has not closed, with their aggregates so far.';
