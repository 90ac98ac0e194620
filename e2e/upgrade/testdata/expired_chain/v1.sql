-- What the program at commit 1702d80 stored. Recorded by TestUpgrade; never edit it.

CREATE TABLE pgweir.job_q1_state (slice_start timestamp without time zone, key_hash bigint, key_window_end timestamp without time zone, key_window_start timestamp without time zone, key_window_time timestamp without time zone, row_count bigint, a1_count_if_ts_window_end_interval_30 bigint) WITH (fillfactor=80, autovacuum_vacuum_scale_factor=0.05, autovacuum_vacuum_threshold=5000);
CREATE INDEX job_q1_state_slice_start_key_hash_idx ON pgweir.job_q1_state USING btree (slice_start, key_hash);
COMMENT ON TABLE pgweir.job_q1_state IS 'One row for each slice of time and key, for stage 1 of job job.';
INSERT INTO pgweir.job_q1_state VALUES
('-infinity', '1039135281', '2024-01-01 00:05:00', '2024-01-01 00:04:00', '2024-01-01 00:04:59.999', '5', '3'),
('-infinity', '1051411922', '2024-01-01 00:04:00', '2024-01-01 00:03:00', '2024-01-01 00:03:59.999', '8', '3'),
('-infinity', '1082815277', '2024-01-01 00:08:00', '2024-01-01 00:07:00', '2024-01-01 00:07:59.999', '7', '4'),
('-infinity', '1122422602', '2024-01-01 00:05:30', '2024-01-01 00:04:30', '2024-01-01 00:05:29.999', '6', '3'),
('-infinity', '122411170', '2024-01-01 00:02:00', '2024-01-01 00:01:00', '2024-01-01 00:01:59.999', '6', '3'),
('-infinity', '123047426', '2024-01-01 00:02:30', '2024-01-01 00:01:30', '2024-01-01 00:02:29.999', '5', '2'),
('-infinity', '137056145', '2024-01-01 00:09:30', '2024-01-01 00:08:30', '2024-01-01 00:09:29.999', '6', '3'),
('-infinity', '140421880', '2024-01-01 00:06:30', '2024-01-01 00:05:30', '2024-01-01 00:06:29.999', '5', '3'),
('-infinity', '1445278185', '2024-01-01 00:09:00', '2024-01-01 00:08:00', '2024-01-01 00:08:59.999', '6', '3'),
('-infinity', '1624166282', '2024-01-01 00:00:30', '2023-12-31 23:59:30', '2024-01-01 00:00:29.999', '3', '3'),
('-infinity', '1697225854', '2024-01-01 00:03:30', '2024-01-01 00:02:30', '2024-01-01 00:03:29.999', '9', '5'),
('-infinity', '1763047270', '2024-01-01 00:07:30', '2024-01-01 00:06:30', '2024-01-01 00:07:29.999', '6', '3'),
('-infinity', '1941337158', '2024-01-01 00:10:30', '2024-01-01 00:09:30', '2024-01-01 00:10:29.999', '3', '0'),
('-infinity', '1951937281', '2024-01-01 00:01:30', '2024-01-01 00:00:30', '2024-01-01 00:01:29.999', '5', '3'),
('-infinity', '2000900411', '2024-01-01 00:07:00', '2024-01-01 00:06:00', '2024-01-01 00:06:59.999', '6', '3'),
('-infinity', '224022364', '2024-01-01 00:10:00', '2024-01-01 00:09:00', '2024-01-01 00:09:59.999', '6', '3'),
('-infinity', '410880662', '2024-01-01 00:01:00', '2024-01-01 00:00:00', '2024-01-01 00:00:59.999', '5', '2'),
('-infinity', '449751362', '2024-01-01 00:04:30', '2024-01-01 00:03:30', '2024-01-01 00:04:29.999', '5', '2'),
('-infinity', '694938598', '2024-01-01 00:03:00', '2024-01-01 00:02:00', '2024-01-01 00:02:59.999', '6', '4'),
('-infinity', '868832667', '2024-01-01 00:08:30', '2024-01-01 00:07:30', '2024-01-01 00:08:29.999', '7', '3'),
('-infinity', '883126285', '2024-01-01 00:06:00', '2024-01-01 00:05:00', '2024-01-01 00:05:59.999', '5', '2');

CREATE TABLE pgweir.job_q2_state (slice_start timestamp without time zone, key_hash bigint, event_time timestamp without time zone, pgweir_stage integer, pgweir_start timestamp without time zone, pgweir_end timestamp without time zone, pgweir_hash bigint, value_1 bigint) WITH (fillfactor=100, autovacuum_vacuum_scale_factor=0.05, autovacuum_vacuum_threshold=5000);
CREATE INDEX job_q2_state_pgweir_stage_pgweir_end_pgweir_hash_idx ON pgweir.job_q2_state USING btree (pgweir_stage, pgweir_end, pgweir_hash);
CREATE INDEX job_q2_state_slice_start_key_hash_idx ON pgweir.job_q2_state USING btree (slice_start, key_hash);
COMMENT ON TABLE pgweir.job_q2_state IS 'The rows that earlier stages have published, for stage 2 of job job.';
INSERT INTO pgweir.job_q2_state VALUES
('2024-01-01 00:09:00', '1373170073', '2024-01-01 00:09:29.999', '1', '-infinity', 'infinity', '137056145', '3'),
('2024-01-01 00:09:00', '1373170073', '2024-01-01 00:09:59.999', '1', '-infinity', 'infinity', '224022364', '3'),
('2024-01-01 00:10:00', '1373170073', '2024-01-01 00:10:29.999', '1', '-infinity', 'infinity', '1941337158', '0');

CREATE TABLE pgweir.job_r2_written (pgweir_stage integer, pgweir_start timestamp without time zone, pgweir_end timestamp without time zone, pgweir_hash bigint, window_start timestamp without time zone, n bigint) WITH (fillfactor=100, autovacuum_vacuum_scale_factor=0.05, autovacuum_vacuum_threshold=5000);
CREATE INDEX job_r2_written_pgweir_stage_pgweir_end_pgweir_hash_idx ON pgweir.job_r2_written USING btree (pgweir_stage, pgweir_end, pgweir_hash);
COMMENT ON TABLE pgweir.job_r2_written IS 'The rows that job job has made for minutes, so that corrections can replace them.';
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

-- The FILTER needs the window''s end, so the first stage has no windows of its own, and keeps its state for good.
CREATE VIEW hops AS
SELECT window_time AS hop_time, COUNT(*) FILTER (WHERE ts >= window_end - INTERVAL ''30'' SECOND) AS n
FROM HOP(TABLE events, DESCRIPTOR(ts), INTERVAL ''30'' SECOND, INTERVAL ''1'' MINUTE) GROUP BY window_start, window_end, window_time;

CREATE TABLE minutes (window_start TIMESTAMP(3), n BIGINT)
WITH (''connector'' = ''jdbc'', ''url'' = ''jdbc:postgresql://postgres/postgres'', ''table-name'' = ''minutes'');
INSERT INTO minutes
SELECT window_start, SUM(n) FROM TUMBLE(TABLE hops, DESCRIPTOR(hop_time), INTERVAL ''1'' MINUTE) GROUP BY window_start, window_end;
', 'INSERT minutes writes table minutes
  window_start = window_start
  n = sum_count_if_ts_window_end_interval
  FROM stage 2: TUMBLE of 1 min; rows appear when their window closes
    sum_count_if_ts_window_end_interval = SUM(count_if_ts_window_end_interval_30)
    time = key_window_time
    value count_if_ts_window_end_interval_30 = count_if_ts_window_end_interval_30
    FROM stage 1: no window; rows appear as they change
      count_if_ts_window_end_interval_30 = COUNT(*) FILTER (WHERE ts_window_end_interval_30_second)
      key key_window_end = window_end
      key key_window_start = window_start
      key key_window_time = window_time
      value ts_window_end_interval_30_second = ts >= (window_end - INTERVAL ''30'' SECOND)
      add the windows of HOP of 1 min every 30 s on ts
      FROM events

SOURCE events reads topic <EVENTS>
  format json
  column ts TIMESTAMP(3)
  event time ts = ts
  watermark delay 5 s
', '{"after": ["minutes from stage 2: n BIGINT = sum_count_if_ts_window_end_interval", "minutes from stage 2: window_start TIMESTAMP(3) = window_start", "stage 1: rows appear as they change", "stage 2: rows appear when their window closes"], "before": ["events: column ts TIMESTAMP(3)", "events: event time ts = ts", "events: format json", "events: watermark delay 5 s", "stage 1 from events: add the windows of HOP of 1 min every 30 s on ts"], "identity": ["events reads topic <EVENTS>", "minutes from stage 2", "minutes writes table minutes", "stage 1 from events", "stage 1 from events: HOP of 1 min every 30 s on ts", "stage 1 from events: key key_window_end TIMESTAMP(3) = window_end", "stage 1 from events: key key_window_start TIMESTAMP(3) = window_start", "stage 1 from events: key key_window_time TIMESTAMP(3) = window_time", "stage 1 from events: value ts_window_end_interval_30_second BOOLEAN = ts >= (window_end - INTERVAL ''30'' SECOND)", "stage 1: count_if_ts_window_end_interval_30 = COUNT(*) FILTER (WHERE ts_window_end_interval_30_second)", "stage 1: no window", "stage 2 from stage 1", "stage 2 from stage 1: time TIMESTAMP(3) = key_window_time", "stage 2 from stage 1: value count_if_ts_window_end_interval_30 BIGINT = count_if_ts_window_end_interval_30", "stage 2: TUMBLE of 1 min", "stage 2: sum_count_if_ts_window_end_interval = SUM(count_if_ts_window_end_interval_30)", "time zone UTC"]}', '1', 'UTC', '00:00:00', 'true', 'false', '2024-01-01 00:09:39.047', '60', '60', '0', '0', '0', '9', '0', '7.579', NULL, NULL, '2027-01-02 15:33:25.754738+00', '2027-01-02 15:33:22.430267+00', '7021ba5f-4761-49d5-8281-74f3477d45af');
INSERT INTO pgweir.offsets VALUES
('job', 'events', '<EVENTS>', '0', 'XJs9GKUkTr-eRh8slYDu2g', '0', '30', '30', '2024-01-01 00:09:49.048', 'false', 'vm/4796/b2377b86'),
('job', 'events', '<EVENTS>', '1', 'XJs9GKUkTr-eRh8slYDu2g', '0', '30', '30', '2024-01-01 00:09:39.047', 'false', 'vm/4796/b2377b86');
INSERT INTO pgweir.result_tables VALUES
('job', 'public', 'minutes', 'false');
INSERT INTO pgweir.schema_migrations VALUES
('3', 'false');
INSERT INTO pgweir.slices VALUES
('job', '1', '-infinity', '-infinity', 'infinity', '21', '0', '2027-01-02 15:33:25.721911+00', 'false', 'false'),
('job', '2', '2024-01-01 00:09:00', '2024-01-01 00:09:00', '2024-01-01 00:10:00', '2', '0', '2027-01-02 15:33:25.518551+00', 'false', 'false'),
('job', '2', '2024-01-01 00:10:00', '2024-01-01 00:10:00', '2024-01-01 00:11:00', '1', '0', '2027-01-02 15:33:25.518551+00', 'false', 'false');
INSERT INTO pgweir.sources VALUES
('job', 'events', '00:00:05', '{ts}', '{}');
INSERT INTO pgweir.stages VALUES
('job', '1', 'minutes', '{events}', 'job_q1_state', 'job_q1_open', 'no window', '00:00:00', '00:00:00', '00:00:00', 'false', 'true', NULL, 'infinity', 'infinity', '00:00:00', '{}', '0'),
('job', '2', 'minutes', '{events}', 'job_q2_state', 'job_q2_open', 'TUMBLE', '00:01:00', '00:00:00', '00:00:00', 'false', 'false', '2024-01-01 00:09:39.047', '2024-01-01 00:09:00', '2024-01-01 00:11:00', '00:00:00', '{["2024-01-01 00:00:00","2024-01-01 00:09:00")}', '1');

CREATE TABLE public.minutes (window_start timestamp without time zone, n bigint);
CREATE INDEX minutes_window_start_idx ON public.minutes USING btree (window_start);
INSERT INTO public.minutes VALUES
('2024-01-01 00:00:00', '5'),
('2024-01-01 00:01:00', '5'),
('2024-01-01 00:02:00', '5'),
('2024-01-01 00:03:00', '5'),
('2024-01-01 00:04:00', '4'),
('2024-01-01 00:05:00', '5'),
('2024-01-01 00:06:00', '5'),
('2024-01-01 00:07:00', '5'),
('2024-01-01 00:08:00', '4');

CREATE VIEW pgweir.job_q1_open AS SELECT s.key_window_end, s.key_window_start, s.key_window_time, sum(s.a1_count_if_ts_window_end_interval_30)::bigint AS count_if_ts_window_end_interval_30, sum(s.row_count)::bigint AS row_count FROM pgweir.job_q1_state s GROUP BY s.key_hash, s.key_window_end, s.key_window_start, s.key_window_time HAVING sum(s.row_count)::bigint > 0;
COMMENT ON VIEW pgweir.job_q1_open IS 'The windows of INSERT INTO minutes that the watermark has not closed, with their aggregates so far.';

CREATE VIEW pgweir.job_q2_open AS SELECT w.window_start, w.window_end, trunc(sum(s.value_1) FILTER (WHERE true)) AS sum_count_if_ts_window_end_interval, count(*) AS row_count FROM pgweir.job_q2_state s, LATERAL ( SELECT e.e - '00:01:00'::interval AS window_start, e.e AS window_end FROM generate_series(date_bin('00:01:00'::interval, s.slice_start, '1970-01-01 00:00:00'::timestamp without time zone + '00:01:00'::interval) + '00:01:00'::interval, s.slice_start + '00:01:00'::interval, '00:01:00'::interval) e(e)) w WHERE s.slice_start > ((( SELECT COALESCE(stages.watermark, '-infinity'::timestamp without time zone) + '00:00:00.001'::interval FROM pgweir.stages WHERE stages.job = 'job'::text AND stages.number = 2)) - '00:01:00'::interval) AND w.window_start <= s.slice_start AND w.window_end > (( SELECT COALESCE(stages.watermark, '-infinity'::timestamp without time zone) + '00:00:00.001'::interval FROM pgweir.stages WHERE stages.job = 'job'::text AND stages.number = 2)) GROUP BY w.window_start, w.window_end, s.key_hash HAVING count(*) > 0;
COMMENT ON VIEW pgweir.job_q2_open IS 'The windows of INSERT INTO minutes that the watermark has not closed, with their aggregates so far.';
