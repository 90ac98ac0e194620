-- What the program at commit 32358c3 stored. Recorded by TestUpgrade; never edit it.

CREATE TABLE pgweir.job_q1_state (slice_start timestamp without time zone, key_hash bigint, cast_v_6_0_25_as_decimal_10_2 numeric, cast_v_6_1_as_bigint bigint, cast_ts_as_date date, cast_v_6_as_double_2_0e0 double precision, encode_k_utf_8 bytea, floor_ts_hour timestamp without time zone, k text COLLATE "C", v_5 boolean, row_count bigint) WITH (fillfactor=80, autovacuum_vacuum_scale_factor=0.05, autovacuum_vacuum_threshold=5000);
ALTER TABLE pgweir.job_q1_state REPLICA IDENTITY FULL;
CREATE INDEX job_q1_state_slice_start_key_hash_idx ON pgweir.job_q1_state USING btree (slice_start, key_hash);
COMMENT ON TABLE pgweir.job_q1_state IS 'One row for each slice of time and key, for stage 1 of job job.';
INSERT INTO pgweir.job_q1_state VALUES
('-infinity', '1570852464', '-0.25', '-1', '2024-01-01', '0', E'\\x61', '2024-01-01 00:00:00', 'a', 'false', '10'),
('-infinity', '2060307183', '0.75', '0', '2024-01-01', '0.5', E'\\xc3bc', '2024-01-01 00:00:00', 'ü', 'true', '14'),
('-infinity', '312237498', '-0.25', '-1', '2024-01-01', '0', E'\\x62', '2024-01-01 00:00:00', 'b', 'false', '6'),
('-infinity', '426856749', '0.75', '0', '2024-01-01', '0.5', E'\\x61', '2024-01-01 00:00:00', 'a', 'true', '6'),
('-infinity', '601244843', NULL, NULL, '2024-01-01', NULL, E'\\x61', '2024-01-01 00:00:00', 'a', NULL, '1'),
('-infinity', '680310511', '0.75', '0', '2024-01-01', '0.5', E'\\x62', '2024-01-01 00:00:00', 'b', 'true', '8'),
('-infinity', '802215617', NULL, NULL, '2024-01-01', NULL, E'\\x62', '2024-01-01 00:00:00', 'b', NULL, '1'),
('-infinity', '92019204', '-0.25', '-1', '2024-01-01', '0', E'\\xc3bc', '2024-01-01 00:00:00', 'ü', 'false', '14');

CREATE TABLE pgweir.job_q2_state (slice_start timestamp without time zone, key_hash bigint, v_4 integer, row_count bigint) WITH (fillfactor=80, autovacuum_vacuum_scale_factor=0.05, autovacuum_vacuum_threshold=5000);
ALTER TABLE pgweir.job_q2_state REPLICA IDENTITY FULL;
CREATE INDEX job_q2_state_slice_start_key_hash_idx ON pgweir.job_q2_state USING btree (slice_start, key_hash);
COMMENT ON TABLE pgweir.job_q2_state IS 'One row for each slice of time and key, for stage 2 of job job.';
INSERT INTO pgweir.job_q2_state VALUES
('2024-01-01 00:00:00', '1065310193', '0', '3'),
('2024-01-01 00:00:00', '965131846', '1', '2'),
('2024-01-01 00:01:00', '1065310193', '0', '3'),
('2024-01-01 00:01:00', '1982984339', '2', '2'),
('2024-01-01 00:01:00', '965131846', '1', '1'),
('2024-01-01 00:02:00', '1065310193', '0', '2'),
('2024-01-01 00:02:00', '1982984339', '2', '2'),
('2024-01-01 00:02:00', '965131846', '1', '2'),
('2024-01-01 00:03:00', '1065310193', '0', '2'),
('2024-01-01 00:03:00', '1982984339', '2', '4'),
('2024-01-01 00:03:00', '965131846', '1', '2'),
('2024-01-01 00:04:00', '1527064424', NULL, '1'),
('2024-01-01 00:04:00', '1982984339', '2', '2'),
('2024-01-01 00:04:00', '965131846', '1', '2'),
('2024-01-01 00:05:00', '1065310193', '0', '1'),
('2024-01-01 00:05:00', '1527064424', NULL, '1'),
('2024-01-01 00:05:00', '1982984339', '2', '2'),
('2024-01-01 00:05:00', '965131846', '1', '1'),
('2024-01-01 00:06:00', '1065310193', '0', '2'),
('2024-01-01 00:06:00', '1982984339', '2', '3'),
('2024-01-01 00:06:00', '965131846', '1', '1'),
('2024-01-01 00:07:00', '1065310193', '0', '2'),
('2024-01-01 00:07:00', '1982984339', '2', '2'),
('2024-01-01 00:07:00', '965131846', '1', '3'),
('2024-01-01 00:08:00', '1065310193', '0', '2'),
('2024-01-01 00:08:00', '1982984339', '2', '2'),
('2024-01-01 00:08:00', '965131846', '1', '2'),
('2024-01-01 00:09:00', '1982984339', '2', '2'),
('2024-01-01 00:09:00', '965131846', '1', '4');

CREATE TABLE pgweir.job_q3_state (slice_start timestamp without time zone, key_hash bigint, names_name text COLLATE "C", row_count bigint) WITH (fillfactor=80, autovacuum_vacuum_scale_factor=0.05, autovacuum_vacuum_threshold=5000);
ALTER TABLE pgweir.job_q3_state REPLICA IDENTITY FULL;
CREATE INDEX job_q3_state_slice_start_key_hash_idx ON pgweir.job_q3_state USING btree (slice_start, key_hash);
COMMENT ON TABLE pgweir.job_q3_state IS 'One row for each slice of time and key, for stage 3 of job job.';
INSERT INTO pgweir.job_q3_state VALUES
('2024-01-01 00:00:00', '495970040', 'last', '3'),
('2024-01-01 00:01:00', '1141572941', 'first', '1'),
('2024-01-01 00:01:00', '495970040', 'last', '4'),
('2024-01-01 00:02:00', '1141572941', 'first', '2'),
('2024-01-01 00:02:00', '495970040', 'last', '3'),
('2024-01-01 00:03:00', '1141572941', 'first', '1'),
('2024-01-01 00:03:00', '495970040', 'last', '5'),
('2024-01-01 00:04:00', '1141572941', 'first', '1'),
('2024-01-01 00:04:00', '495970040', 'last', '2'),
('2024-01-01 00:05:00', '1141572941', 'first', '1'),
('2024-01-01 00:05:00', '495970040', 'last', '3'),
('2024-01-01 00:06:00', '1141572941', 'first', '3'),
('2024-01-01 00:07:00', '1141572941', 'first', '4'),
('2024-01-01 00:07:00', '495970040', 'last', '2'),
('2024-01-01 00:08:00', '1141572941', 'first', '1'),
('2024-01-01 00:08:00', '495970040', 'last', '5'),
('2024-01-01 00:09:00', '1141572941', 'first', '3'),
('2024-01-01 00:09:00', '495970040', 'last', '1');

CREATE TABLE pgweir.job_q4_state (slice_start timestamp without time zone, key_hash bigint, k text COLLATE "C", visitor text COLLATE "C", row_count bigint) WITH (fillfactor=80, autovacuum_vacuum_scale_factor=0.05, autovacuum_vacuum_threshold=5000);
ALTER TABLE pgweir.job_q4_state REPLICA IDENTITY FULL;
CREATE INDEX job_q4_state_slice_start_key_hash_idx ON pgweir.job_q4_state USING btree (slice_start, key_hash);
COMMENT ON TABLE pgweir.job_q4_state IS 'One row for each slice of time and key, for stage 4 of job job.';
INSERT INTO pgweir.job_q4_state VALUES
('2024-01-01 00:00:00', '1145756895', 'ü', 'user 4', '2'),
('2024-01-01 00:00:00', '2055902844', 'b', 'user 1', '1'),
('2024-01-01 00:00:00', '773387493', 'b', 'user 4', '1'),
('2024-01-01 00:00:00', '786375145', 'ü', 'user 0', '1'),
('2024-01-01 00:01:00', '1145756895', 'ü', 'user 4', '1'),
('2024-01-01 00:01:00', '1417360215', 'a', 'user 3', '1'),
('2024-01-01 00:01:00', '786375145', 'ü', 'user 0', '1'),
('2024-01-01 00:01:00', '869731031', 'ü', 'user 3', '2'),
('2024-01-01 00:01:00', '993148827', 'b', 'user 3', '1'),
('2024-01-01 00:02:00', '1145756895', 'ü', 'user 4', '2'),
('2024-01-01 00:02:00', '1924777565', 'a', 'user 2', '1'),
('2024-01-01 00:02:00', '1963248376', 'b', 'user 0', '1'),
('2024-01-01 00:02:00', '21100453', 'a', 'user 4', '1'),
('2024-01-01 00:02:00', '869731031', 'ü', 'user 3', '1'),
('2024-01-01 00:03:00', '1417360215', 'a', 'user 3', '1'),
('2024-01-01 00:03:00', '1785816402', 'ü', 'user 2', '1'),
('2024-01-01 00:03:00', '558470655', 'ü', 'user 1', '2'),
('2024-01-01 00:03:00', '773387493', 'b', 'user 4', '2'),
('2024-01-01 00:03:00', '869731031', 'ü', 'user 3', '2'),
('2024-01-01 00:04:00', '1145756895', 'ü', 'user 4', '1'),
('2024-01-01 00:04:00', '1924777565', 'a', 'user 2', '1'),
('2024-01-01 00:04:00', '1963248376', 'b', 'user 0', '1'),
('2024-01-01 00:04:00', '773387493', 'b', 'user 4', '1'),
('2024-01-01 00:04:00', '869731031', 'ü', 'user 3', '1'),
('2024-01-01 00:05:00', '1145756895', 'ü', 'user 4', '1'),
('2024-01-01 00:05:00', '1924777565', 'a', 'user 2', '1'),
('2024-01-01 00:05:00', '2055902844', 'b', 'user 1', '1'),
('2024-01-01 00:05:00', '558470655', 'ü', 'user 1', '1'),
('2024-01-01 00:05:00', '869731031', 'ü', 'user 3', '1'),
('2024-01-01 00:06:00', '131777155', 'b', 'user 2', '1'),
('2024-01-01 00:06:00', '1417360215', 'a', 'user 3', '1'),
('2024-01-01 00:06:00', '21100453', 'a', 'user 4', '2'),
('2024-01-01 00:06:00', '993148827', 'b', 'user 3', '2'),
('2024-01-01 00:07:00', '1145756895', 'ü', 'user 4', '1'),
('2024-01-01 00:07:00', '1417360215', 'a', 'user 3', '1'),
('2024-01-01 00:07:00', '1785816402', 'ü', 'user 2', '1'),
('2024-01-01 00:07:00', '1924777565', 'a', 'user 2', '2'),
('2024-01-01 00:07:00', '2055902844', 'b', 'user 1', '1'),
('2024-01-01 00:07:00', '439729497', 'a', 'user 1', '1'),
('2024-01-01 00:08:00', '1145756895', 'ü', 'user 4', '1'),
('2024-01-01 00:08:00', '1785816402', 'ü', 'user 2', '1'),
('2024-01-01 00:08:00', '1924777565', 'a', 'user 2', '1'),
('2024-01-01 00:08:00', '786375145', 'ü', 'user 0', '1'),
('2024-01-01 00:08:00', '869731031', 'ü', 'user 3', '2');

CREATE TABLE pgweir.job_r1_written (pgweir_stage integer, pgweir_start timestamp without time zone, pgweir_end timestamp without time zone, pgweir_hash bigint, b boolean, i bigint, d numeric, f double precision, s text COLLATE "C", bin bytea, on_day date, at_hour timestamp without time zone, n bigint) WITH (fillfactor=100, autovacuum_vacuum_scale_factor=0.05, autovacuum_vacuum_threshold=5000);
ALTER TABLE pgweir.job_r1_written REPLICA IDENTITY FULL;
CREATE INDEX job_r1_written_pgweir_stage_pgweir_end_pgweir_hash_idx ON pgweir.job_r1_written USING btree (pgweir_stage, pgweir_end, pgweir_hash);
COMMENT ON TABLE pgweir.job_r1_written IS 'The rows that job job has made for every_key, so that corrections can replace them.';
INSERT INTO pgweir.job_r1_written VALUES
('1', '-infinity', 'infinity', '1570852464', 'false', '-1', '-0.25', '0', 'a', E'\\x61', '2024-01-01', '2024-01-01 00:00:00', '10'),
('1', '-infinity', 'infinity', '2060307183', 'true', '0', '0.75', '0.5', 'ü', E'\\xc3bc', '2024-01-01', '2024-01-01 00:00:00', '14'),
('1', '-infinity', 'infinity', '312237498', 'false', '-1', '-0.25', '0', 'b', E'\\x62', '2024-01-01', '2024-01-01 00:00:00', '6'),
('1', '-infinity', 'infinity', '426856749', 'true', '0', '0.75', '0.5', 'a', E'\\x61', '2024-01-01', '2024-01-01 00:00:00', '6'),
('1', '-infinity', 'infinity', '601244843', NULL, NULL, NULL, NULL, 'a', E'\\x61', '2024-01-01', '2024-01-01 00:00:00', '1'),
('1', '-infinity', 'infinity', '680310511', 'true', '0', '0.75', '0.5', 'b', E'\\x62', '2024-01-01', '2024-01-01 00:00:00', '8'),
('1', '-infinity', 'infinity', '802215617', NULL, NULL, NULL, NULL, 'b', E'\\x62', '2024-01-01', '2024-01-01 00:00:00', '1'),
('1', '-infinity', 'infinity', '92019204', 'false', '-1', '-0.25', '0', 'ü', E'\\xc3bc', '2024-01-01', '2024-01-01 00:00:00', '14');

CREATE TABLE pgweir.job_r2_written (pgweir_stage integer, pgweir_start timestamp without time zone, pgweir_end timestamp without time zone, pgweir_hash bigint, window_start timestamp without time zone, v integer, n bigint) WITH (fillfactor=100, autovacuum_vacuum_scale_factor=0.05, autovacuum_vacuum_threshold=5000);
ALTER TABLE pgweir.job_r2_written REPLICA IDENTITY FULL;
CREATE INDEX job_r2_written_pgweir_stage_pgweir_end_pgweir_hash_idx ON pgweir.job_r2_written USING btree (pgweir_stage, pgweir_end, pgweir_hash);
COMMENT ON TABLE pgweir.job_r2_written IS 'The rows that job job has made for keyless, so that corrections can replace them.';
INSERT INTO pgweir.job_r2_written VALUES
('2', '2024-01-01 00:00:00', '2024-01-01 00:01:00', '1065310193', '2024-01-01 00:00:00', '0', '3'),
('2', '2024-01-01 00:00:00', '2024-01-01 00:01:00', '965131846', '2024-01-01 00:00:00', '1', '2'),
('2', '2024-01-01 00:01:00', '2024-01-01 00:02:00', '1065310193', '2024-01-01 00:01:00', '0', '3'),
('2', '2024-01-01 00:01:00', '2024-01-01 00:02:00', '1982984339', '2024-01-01 00:01:00', '2', '2'),
('2', '2024-01-01 00:01:00', '2024-01-01 00:02:00', '965131846', '2024-01-01 00:01:00', '1', '1'),
('2', '2024-01-01 00:02:00', '2024-01-01 00:03:00', '1065310193', '2024-01-01 00:02:00', '0', '2'),
('2', '2024-01-01 00:02:00', '2024-01-01 00:03:00', '1982984339', '2024-01-01 00:02:00', '2', '2'),
('2', '2024-01-01 00:02:00', '2024-01-01 00:03:00', '965131846', '2024-01-01 00:02:00', '1', '2'),
('2', '2024-01-01 00:03:00', '2024-01-01 00:04:00', '1065310193', '2024-01-01 00:03:00', '0', '2'),
('2', '2024-01-01 00:03:00', '2024-01-01 00:04:00', '1982984339', '2024-01-01 00:03:00', '2', '4'),
('2', '2024-01-01 00:03:00', '2024-01-01 00:04:00', '965131846', '2024-01-01 00:03:00', '1', '2'),
('2', '2024-01-01 00:04:00', '2024-01-01 00:05:00', '1527064424', '2024-01-01 00:04:00', NULL, '1'),
('2', '2024-01-01 00:04:00', '2024-01-01 00:05:00', '1982984339', '2024-01-01 00:04:00', '2', '2'),
('2', '2024-01-01 00:04:00', '2024-01-01 00:05:00', '965131846', '2024-01-01 00:04:00', '1', '2'),
('2', '2024-01-01 00:05:00', '2024-01-01 00:06:00', '1065310193', '2024-01-01 00:05:00', '0', '1'),
('2', '2024-01-01 00:05:00', '2024-01-01 00:06:00', '1527064424', '2024-01-01 00:05:00', NULL, '1'),
('2', '2024-01-01 00:05:00', '2024-01-01 00:06:00', '1982984339', '2024-01-01 00:05:00', '2', '2'),
('2', '2024-01-01 00:05:00', '2024-01-01 00:06:00', '965131846', '2024-01-01 00:05:00', '1', '1'),
('2', '2024-01-01 00:06:00', '2024-01-01 00:07:00', '1065310193', '2024-01-01 00:06:00', '0', '2'),
('2', '2024-01-01 00:06:00', '2024-01-01 00:07:00', '1982984339', '2024-01-01 00:06:00', '2', '3'),
('2', '2024-01-01 00:06:00', '2024-01-01 00:07:00', '965131846', '2024-01-01 00:06:00', '1', '1'),
('2', '2024-01-01 00:07:00', '2024-01-01 00:08:00', '1065310193', '2024-01-01 00:07:00', '0', '2'),
('2', '2024-01-01 00:07:00', '2024-01-01 00:08:00', '1982984339', '2024-01-01 00:07:00', '2', '2'),
('2', '2024-01-01 00:07:00', '2024-01-01 00:08:00', '965131846', '2024-01-01 00:07:00', '1', '3'),
('2', '2024-01-01 00:08:00', '2024-01-01 00:09:00', '1065310193', '2024-01-01 00:08:00', '0', '2'),
('2', '2024-01-01 00:08:00', '2024-01-01 00:09:00', '1982984339', '2024-01-01 00:08:00', '2', '2'),
('2', '2024-01-01 00:08:00', '2024-01-01 00:09:00', '965131846', '2024-01-01 00:08:00', '1', '2');

CREATE TABLE pgweir.job_r4_written (pgweir_stage integer, pgweir_start timestamp without time zone, pgweir_end timestamp without time zone, pgweir_hash bigint, k text COLLATE "C", visitor text COLLATE "C", window_start timestamp without time zone) WITH (fillfactor=100, autovacuum_vacuum_scale_factor=0.05, autovacuum_vacuum_threshold=5000);
ALTER TABLE pgweir.job_r4_written REPLICA IDENTITY FULL;
CREATE INDEX job_r4_written_k_visitor_pgweir_end_idx ON pgweir.job_r4_written USING btree (k, visitor, pgweir_end);
CREATE INDEX job_r4_written_pgweir_stage_pgweir_end_pgweir_hash_idx ON pgweir.job_r4_written USING btree (pgweir_stage, pgweir_end, pgweir_hash);
COMMENT ON TABLE pgweir.job_r4_written IS 'The rows that job job has made for newest_lone, so that corrections can replace them.';
INSERT INTO pgweir.job_r4_written VALUES
('4', '2024-01-01 00:00:00', '2024-01-01 00:01:00', '2055902844', 'b', 'user 1', '2024-01-01 00:00:00'),
('4', '2024-01-01 00:00:00', '2024-01-01 00:01:00', '773387493', 'b', 'user 4', '2024-01-01 00:00:00'),
('4', '2024-01-01 00:00:00', '2024-01-01 00:01:00', '786375145', 'ü', 'user 0', '2024-01-01 00:00:00'),
('4', '2024-01-01 00:01:00', '2024-01-01 00:02:00', '1145756895', 'ü', 'user 4', '2024-01-01 00:01:00'),
('4', '2024-01-01 00:01:00', '2024-01-01 00:02:00', '1417360215', 'a', 'user 3', '2024-01-01 00:01:00'),
('4', '2024-01-01 00:01:00', '2024-01-01 00:02:00', '786375145', 'ü', 'user 0', '2024-01-01 00:01:00'),
('4', '2024-01-01 00:01:00', '2024-01-01 00:02:00', '993148827', 'b', 'user 3', '2024-01-01 00:01:00'),
('4', '2024-01-01 00:02:00', '2024-01-01 00:03:00', '1924777565', 'a', 'user 2', '2024-01-01 00:02:00'),
('4', '2024-01-01 00:02:00', '2024-01-01 00:03:00', '1963248376', 'b', 'user 0', '2024-01-01 00:02:00'),
('4', '2024-01-01 00:02:00', '2024-01-01 00:03:00', '21100453', 'a', 'user 4', '2024-01-01 00:02:00'),
('4', '2024-01-01 00:02:00', '2024-01-01 00:03:00', '869731031', 'ü', 'user 3', '2024-01-01 00:02:00'),
('4', '2024-01-01 00:03:00', '2024-01-01 00:04:00', '1417360215', 'a', 'user 3', '2024-01-01 00:03:00'),
('4', '2024-01-01 00:03:00', '2024-01-01 00:04:00', '1785816402', 'ü', 'user 2', '2024-01-01 00:03:00'),
('4', '2024-01-01 00:04:00', '2024-01-01 00:05:00', '1145756895', 'ü', 'user 4', '2024-01-01 00:04:00'),
('4', '2024-01-01 00:04:00', '2024-01-01 00:05:00', '1924777565', 'a', 'user 2', '2024-01-01 00:04:00'),
('4', '2024-01-01 00:04:00', '2024-01-01 00:05:00', '1963248376', 'b', 'user 0', '2024-01-01 00:04:00'),
('4', '2024-01-01 00:04:00', '2024-01-01 00:05:00', '773387493', 'b', 'user 4', '2024-01-01 00:04:00'),
('4', '2024-01-01 00:04:00', '2024-01-01 00:05:00', '869731031', 'ü', 'user 3', '2024-01-01 00:04:00'),
('4', '2024-01-01 00:05:00', '2024-01-01 00:06:00', '1145756895', 'ü', 'user 4', '2024-01-01 00:05:00'),
('4', '2024-01-01 00:05:00', '2024-01-01 00:06:00', '1924777565', 'a', 'user 2', '2024-01-01 00:05:00'),
('4', '2024-01-01 00:05:00', '2024-01-01 00:06:00', '2055902844', 'b', 'user 1', '2024-01-01 00:05:00'),
('4', '2024-01-01 00:05:00', '2024-01-01 00:06:00', '558470655', 'ü', 'user 1', '2024-01-01 00:05:00'),
('4', '2024-01-01 00:05:00', '2024-01-01 00:06:00', '869731031', 'ü', 'user 3', '2024-01-01 00:05:00'),
('4', '2024-01-01 00:06:00', '2024-01-01 00:07:00', '131777155', 'b', 'user 2', '2024-01-01 00:06:00'),
('4', '2024-01-01 00:06:00', '2024-01-01 00:07:00', '1417360215', 'a', 'user 3', '2024-01-01 00:06:00'),
('4', '2024-01-01 00:07:00', '2024-01-01 00:08:00', '1145756895', 'ü', 'user 4', '2024-01-01 00:07:00'),
('4', '2024-01-01 00:07:00', '2024-01-01 00:08:00', '1417360215', 'a', 'user 3', '2024-01-01 00:07:00'),
('4', '2024-01-01 00:07:00', '2024-01-01 00:08:00', '1785816402', 'ü', 'user 2', '2024-01-01 00:07:00'),
('4', '2024-01-01 00:07:00', '2024-01-01 00:08:00', '2055902844', 'b', 'user 1', '2024-01-01 00:07:00'),
('4', '2024-01-01 00:07:00', '2024-01-01 00:08:00', '439729497', 'a', 'user 1', '2024-01-01 00:07:00'),
('4', '2024-01-01 00:08:00', '2024-01-01 00:09:00', '1145756895', 'ü', 'user 4', '2024-01-01 00:08:00'),
('4', '2024-01-01 00:08:00', '2024-01-01 00:09:00', '1785816402', 'ü', 'user 2', '2024-01-01 00:08:00'),
('4', '2024-01-01 00:08:00', '2024-01-01 00:09:00', '1924777565', 'a', 'user 2', '2024-01-01 00:08:00'),
('4', '2024-01-01 00:08:00', '2024-01-01 00:09:00', '786375145', 'ü', 'user 0', '2024-01-01 00:08:00');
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

CREATE TABLE keyless (window_start TIMESTAMP(3), v INT, n BIGINT)
WITH (''connector'' = ''jdbc'', ''url'' = ''jdbc:postgresql://postgres/postgres'', ''table-name'' = ''keyless'');
INSERT INTO keyless
SELECT window_start, v / 4, COUNT(*) FROM tumbling GROUP BY window_start, window_end, v / 4;

-- A key of each type, and NULL, must find the group that the released program stored.
CREATE TABLE every_key (b BOOLEAN, i BIGINT, d DECIMAL(10, 2), f DOUBLE, s STRING, bin BYTES, on_day DATE, at_hour TIMESTAMP(3), n BIGINT)
WITH (''connector'' = ''jdbc'', ''url'' = ''jdbc:postgresql://postgres/postgres'', ''table-name'' = ''every_key'');
INSERT INTO every_key
SELECT b, i, d, f, s, bin, on_day, at_hour, COUNT(*) FROM (
  SELECT v > 5 AS b, CAST(v / 6 - 1 AS BIGINT) AS i, CAST(v / 6 - 0.25 AS DECIMAL(10, 2)) AS d, CAST(v / 6 AS DOUBLE) / 2 AS f,
    k AS s, ENCODE(k, ''UTF-8'') AS bin, CAST(ts AS DATE) AS on_day, FLOOR(ts TO HOUR) AS at_hour
  FROM events
) GROUP BY b, i, d, f, s, bin, on_day, at_hour;

-- The key leaves the window out, so the rows compete for it in a ledger. Late events take some of them back.
CREATE TABLE newest_lone (k STRING, visitor STRING, window_start TIMESTAMP(3), PRIMARY KEY (k, visitor) NOT ENFORCED)
WITH (''connector'' = ''jdbc'', ''url'' = ''jdbc:postgresql://postgres/postgres'', ''table-name'' = ''newest_lone'');
INSERT INTO newest_lone
SELECT k, visitor, window_start FROM tumbling WHERE ts < TIMESTAMP ''2024-01-01 00:09:00''
GROUP BY window_start, window_end, k, visitor HAVING COUNT(*) = 1;

CREATE TABLE copies (id INT, k STRING, price DECIMAL(10, 2))
WITH (''connector'' = ''jdbc'', ''url'' = ''jdbc:postgresql://postgres/postgres'', ''table-name'' = ''copies'');
INSERT INTO copies
SELECT id, k, price FROM events;

CREATE TABLE keyed_copies (slot INT, id INT, PRIMARY KEY (slot) NOT ENFORCED)
WITH (''connector'' = ''jdbc'', ''url'' = ''jdbc:postgresql://postgres/postgres'', ''table-name'' = ''keyed_copies'');
INSERT INTO keyed_copies
SELECT MOD(id, 70), id FROM events;

CREATE TABLE names (k STRING, name STRING)
WITH (''connector'' = ''jdbc'', ''url'' = ''jdbc:postgresql://postgres/postgres'', ''table-name'' = ''names'');
CREATE VIEW with_names AS
SELECT e.ts, n.name FROM events AS e JOIN names FOR SYSTEM_TIME AS OF e.proc_time AS n ON n.k = e.k;
CREATE TABLE named (window_start TIMESTAMP(3), name STRING, n BIGINT, PRIMARY KEY (window_start, name) NOT ENFORCED)
WITH (''connector'' = ''jdbc'', ''url'' = ''jdbc:postgresql://postgres/postgres'', ''table-name'' = ''named'');
INSERT INTO named
SELECT window_start, name, COUNT(*) FROM TUMBLE(TABLE with_names, DESCRIPTOR(ts), INTERVAL ''1'' MINUTE)
GROUP BY window_start, window_end, name;
', 'INSERT copies writes table copies
  id = id
  k = k
  price = price
  FROM events

INSERT every_key writes table every_key
  b = v_5
  i = cast_v_6_1_as_bigint
  d = cast_v_6_0_25_as_decimal_10_2
  f = cast_v_6_as_double_2_0e0
  s = k
  bin = encode_k_utf_8
  on_day = cast_ts_as_date
  at_hour = floor_ts_hour
  n = count
  FROM stage 1: no window; rows appear as they change
    count = COUNT(*)
    key cast_v_6_0_25_as_decimal_10_2 = CAST((v / 6) - 0.25 AS DECIMAL(10, 2))
    key cast_v_6_1_as_bigint = CAST((v / 6) - 1 AS BIGINT)
    key cast_ts_as_date = CAST(ts AS DATE)
    key cast_v_6_as_double_2_0e0 = CAST(v / 6 AS DOUBLE) / 2.0E0
    key encode_k_utf_8 = ENCODE(k, ''UTF-8'')
    key floor_ts_hour = FLOOR(ts, ''HOUR'')
    key k = k
    key v_5 = v > 5
    FROM events

INSERT keyed_copies writes table keyed_copies with key slot
  slot = id % 70
  id = id
  FROM events

INSERT keyless writes table keyless
  window_start = window_start
  v = v_4
  n = count
  FROM stage 2: TUMBLE of 1 min; rows appear when their window closes
    count = COUNT(*)
    time = ts
    key v_4 = v / 4
    FROM events

INSERT named writes table named with key name, window_start
  window_start = window_start
  name = names_name
  n = count
  FROM stage 3: TUMBLE of 1 min; rows appear when their window closes
    count = COUNT(*)
    time = ts
    key names_name = names.name
    JOIN names ON names.k = k
    FROM events

INSERT newest_lone writes table newest_lone with key k, visitor
  k = k
  visitor = visitor
  window_start = window_start
  WHERE count = 1
  FROM stage 4: TUMBLE of 1 min; rows appear when their window closes
    count = COUNT(*)
    time = ts
    key k = k
    key visitor = visitor
    WHERE ts < TIMESTAMP ''2024-01-01 00:09:00.000''
    FROM events

SOURCE events reads topic <EVENTS>
  format json
  column id INT
  column k STRING
  column v INT
  column price DECIMAL(10, 2)
  column visitor STRING
  column ts TIMESTAMP(3)
  event time ts = ts
  watermark delay 5 s
', '{"after": ["every_key from stage 1: at_hour TIMESTAMP(3) = floor_ts_hour", "every_key from stage 1: b BOOLEAN = v_5", "every_key from stage 1: bin BYTES = encode_k_utf_8", "every_key from stage 1: d DECIMAL(10, 2) = cast_v_6_0_25_as_decimal_10_2", "every_key from stage 1: f DOUBLE = cast_v_6_as_double_2_0e0", "every_key from stage 1: i BIGINT = cast_v_6_1_as_bigint", "every_key from stage 1: n BIGINT = count", "every_key from stage 1: on_day DATE = cast_ts_as_date", "every_key from stage 1: s STRING = k", "keyless from stage 2: n BIGINT = count", "keyless from stage 2: v INT = v_4", "keyless from stage 2: window_start TIMESTAMP(3) = window_start", "named from stage 3: n BIGINT = count", "newest_lone from stage 4: WHERE count = 1", "newest_lone from stage 4: window_start TIMESTAMP(3) = window_start", "stage 1: rows appear as they change", "stage 2: rows appear when their window closes", "stage 3: rows appear when their window closes", "stage 4: rows appear when their window closes"], "before": ["copies from events: id INT = id", "copies from events: k STRING = k", "copies from events: price DECIMAL(10, 2) = price", "events: column id INT", "events: column k STRING", "events: column price DECIMAL(10, 2)", "events: column ts TIMESTAMP(3)", "events: column v INT", "events: column visitor STRING", "events: event time ts = ts", "events: format json", "events: watermark delay 5 s", "keyed_copies from events: id INT = id", "stage 3 from events: JOIN names ON names.k = k", "stage 4 from events: WHERE ts < TIMESTAMP ''2024-01-01 00:09:00.000''"], "version": 2, "identity": ["copies from events", "copies writes table copies", "events reads topic <EVENTS>", "every_key from stage 1", "every_key writes table every_key", "keyed_copies from events", "keyed_copies from events: slot INT = id % 70", "keyed_copies writes table keyed_copies with key slot", "keyless from stage 2", "keyless writes table keyless", "named from stage 3", "named from stage 3: name STRING = names_name", "named from stage 3: window_start TIMESTAMP(3) = window_start", "named writes table named with key name, window_start", "newest_lone from stage 4", "newest_lone from stage 4: k STRING = k", "newest_lone from stage 4: visitor STRING = visitor", "newest_lone writes table newest_lone with key k, visitor", "stage 1 from events", "stage 1 from events: key cast_ts_as_date DATE = CAST(ts AS DATE)", "stage 1 from events: key cast_v_6_0_25_as_decimal_10_2 DECIMAL(10, 2) = CAST((v / 6) - 0.25 AS DECIMAL(10, 2))", "stage 1 from events: key cast_v_6_1_as_bigint BIGINT = CAST((v / 6) - 1 AS BIGINT)", "stage 1 from events: key cast_v_6_as_double_2_0e0 DOUBLE = CAST(v / 6 AS DOUBLE) / 2.0E0", "stage 1 from events: key encode_k_utf_8 BYTES = ENCODE(k, ''UTF-8'')", "stage 1 from events: key floor_ts_hour TIMESTAMP(3) = FLOOR(ts, ''HOUR'')", "stage 1 from events: key k STRING = k", "stage 1 from events: key v_5 BOOLEAN = v > 5", "stage 1: count = COUNT(*)", "stage 1: no window", "stage 2 from events", "stage 2 from events: key v_4 INT = v / 4", "stage 2 from events: time TIMESTAMP(3) = ts", "stage 2: TUMBLE of 1 min", "stage 2: count = COUNT(*)", "stage 3 from events", "stage 3 from events: key names_name STRING = names.name", "stage 3 from events: time TIMESTAMP(3) = ts", "stage 3: TUMBLE of 1 min", "stage 3: count = COUNT(*)", "stage 4 from events", "stage 4 from events: key k STRING = k", "stage 4 from events: key visitor STRING = visitor", "stage 4 from events: time TIMESTAMP(3) = ts", "stage 4: TUMBLE of 1 min", "stage 4: count = COUNT(*)", "time zone UTC"]}', '1', 'UTC', '00:00:00', 'true', 'false', '2024-01-01 00:09:39.047', '60', '339', '21', '0', '0', '188', '19', '11.236', NULL, NULL, '2027-01-04 13:13:12.923651+00', '2027-01-04 13:13:12.338269+00', '30', '{"records": {"named": {"taken": 60}, "copies": {"taken": 60}, "keyless": {"taken": 60}, "every_key": {"taken": 60}, "newest_lone": {"taken": 60}, "keyed_copies": {"taken": 60}}, "refusals": {"named": {"taken": 21}, "keyless": {"taken": 34}, "every_key": {"taken": 14}, "newest_lone": {"taken": 18}}}', '{}');
INSERT INTO pgweir.offsets VALUES
('job', 'events', '<EVENTS>', '0', 'NFrgPbwgSDqBv5Ze7y-ajA', '0', '30', '30', '2024-01-01 00:09:49.048', 'false', 'vm/11804/11ded76a', '29', '-4709585751166442969'),
('job', 'events', '<EVENTS>', '1', 'NFrgPbwgSDqBv5Ze7y-ajA', '0', '30', '30', '2024-01-01 00:09:39.047', 'false', 'vm/11804/11ded76a', '29', '5050091873187409399');
INSERT INTO pgweir.result_tables VALUES
('job', 'public', 'copies', 'false', 'false'),
('job', 'public', 'every_key', 'false', 'false'),
('job', 'public', 'keyed_copies', 'true', 'false'),
('job', 'public', 'keyless', 'false', 'false'),
('job', 'public', 'named', 'true', 'false'),
('job', 'public', 'newest_lone', 'true', 'false');
INSERT INTO pgweir.schema_migrations VALUES
('13', 'false');
INSERT INTO pgweir.slices VALUES
('job', '1', '-infinity', '-infinity', 'infinity', '8', '0', '2027-01-04 13:13:12.904986+00', 'false', 'false'),
('job', '2', '2024-01-01 00:00:00', '2024-01-01 00:00:00', '2024-01-01 00:01:00', '2', '0', '2027-01-04 13:13:12.489983+00', 'false', 'false'),
('job', '2', '2024-01-01 00:01:00', '2024-01-01 00:01:00', '2024-01-01 00:02:00', '3', '0', '2027-01-04 13:13:12.904986+00', 'false', 'true'),
('job', '2', '2024-01-01 00:02:00', '2024-01-01 00:02:00', '2024-01-01 00:03:00', '3', '0', '2027-01-04 13:13:12.904986+00', 'false', 'true'),
('job', '2', '2024-01-01 00:03:00', '2024-01-01 00:03:00', '2024-01-01 00:04:00', '3', '0', '2027-01-04 13:13:12.904986+00', 'false', 'true'),
('job', '2', '2024-01-01 00:04:00', '2024-01-01 00:04:00', '2024-01-01 00:05:00', '3', '0', '2027-01-04 13:13:12.904986+00', 'false', 'true'),
('job', '2', '2024-01-01 00:05:00', '2024-01-01 00:05:00', '2024-01-01 00:06:00', '4', '0', '2027-01-04 13:13:12.489983+00', 'false', 'false'),
('job', '2', '2024-01-01 00:06:00', '2024-01-01 00:06:00', '2024-01-01 00:07:00', '3', '0', '2027-01-04 13:13:12.904986+00', 'false', 'true'),
('job', '2', '2024-01-01 00:07:00', '2024-01-01 00:07:00', '2024-01-01 00:08:00', '3', '0', '2027-01-04 13:13:12.904986+00', 'false', 'true'),
('job', '2', '2024-01-01 00:08:00', '2024-01-01 00:08:00', '2024-01-01 00:09:00', '3', '0', '2027-01-04 13:13:12.904986+00', 'false', 'true'),
('job', '2', '2024-01-01 00:09:00', '2024-01-01 00:09:00', '2024-01-01 00:10:00', '2', '0', '2027-01-04 13:13:12.904986+00', 'false', 'false'),
('job', '3', '2024-01-01 00:00:00', '2024-01-01 00:00:00', '2024-01-01 00:01:00', '1', '0', '2027-01-04 13:13:12.489983+00', 'false', 'false'),
('job', '3', '2024-01-01 00:01:00', '2024-01-01 00:01:00', '2024-01-01 00:02:00', '2', '0', '2027-01-04 13:13:12.904986+00', 'false', 'true'),
('job', '3', '2024-01-01 00:02:00', '2024-01-01 00:02:00', '2024-01-01 00:03:00', '2', '0', '2027-01-04 13:13:12.489983+00', 'false', 'false'),
('job', '3', '2024-01-01 00:03:00', '2024-01-01 00:03:00', '2024-01-01 00:04:00', '2', '0', '2027-01-04 13:13:12.904986+00', 'false', 'true'),
('job', '3', '2024-01-01 00:04:00', '2024-01-01 00:04:00', '2024-01-01 00:05:00', '2', '0', '2027-01-04 13:13:12.904986+00', 'false', 'true'),
('job', '3', '2024-01-01 00:05:00', '2024-01-01 00:05:00', '2024-01-01 00:06:00', '2', '0', '2027-01-04 13:13:12.489983+00', 'false', 'false'),
('job', '3', '2024-01-01 00:06:00', '2024-01-01 00:06:00', '2024-01-01 00:07:00', '1', '0', '2027-01-04 13:13:12.489983+00', 'false', 'false'),
('job', '3', '2024-01-01 00:07:00', '2024-01-01 00:07:00', '2024-01-01 00:08:00', '2', '0', '2027-01-04 13:13:12.904986+00', 'false', 'true'),
('job', '3', '2024-01-01 00:08:00', '2024-01-01 00:08:00', '2024-01-01 00:09:00', '2', '0', '2027-01-04 13:13:12.904986+00', 'false', 'true'),
('job', '3', '2024-01-01 00:09:00', '2024-01-01 00:09:00', '2024-01-01 00:10:00', '2', '0', '2027-01-04 13:13:12.904986+00', 'false', 'false'),
('job', '4', '2024-01-01 00:00:00', '2024-01-01 00:00:00', '2024-01-01 00:01:00', '4', '0', '2027-01-04 13:13:12.489983+00', 'false', 'false'),
('job', '4', '2024-01-01 00:01:00', '2024-01-01 00:01:00', '2024-01-01 00:02:00', '5', '0', '2027-01-04 13:13:12.904986+00', 'false', 'true'),
('job', '4', '2024-01-01 00:02:00', '2024-01-01 00:02:00', '2024-01-01 00:03:00', '5', '0', '2027-01-04 13:13:12.904986+00', 'false', 'true'),
('job', '4', '2024-01-01 00:03:00', '2024-01-01 00:03:00', '2024-01-01 00:04:00', '5', '0', '2027-01-04 13:13:12.904986+00', 'false', 'true'),
('job', '4', '2024-01-01 00:04:00', '2024-01-01 00:04:00', '2024-01-01 00:05:00', '5', '0', '2027-01-04 13:13:12.904986+00', 'false', 'true'),
('job', '4', '2024-01-01 00:05:00', '2024-01-01 00:05:00', '2024-01-01 00:06:00', '5', '0', '2027-01-04 13:13:12.489983+00', 'false', 'false'),
('job', '4', '2024-01-01 00:06:00', '2024-01-01 00:06:00', '2024-01-01 00:07:00', '4', '0', '2027-01-04 13:13:12.904986+00', 'false', 'true'),
('job', '4', '2024-01-01 00:07:00', '2024-01-01 00:07:00', '2024-01-01 00:08:00', '6', '0', '2027-01-04 13:13:12.904986+00', 'false', 'true'),
('job', '4', '2024-01-01 00:08:00', '2024-01-01 00:08:00', '2024-01-01 00:09:00', '5', '0', '2027-01-04 13:13:12.904986+00', 'false', 'true');
INSERT INTO pgweir.sources VALUES
('job', 'events', '00:00:05', '{id,k,v,price,visitor,ts}', '{}', '{127.0.0.1:29192}', 'earliest-offset');
INSERT INTO pgweir.stages VALUES
('job', '1', 'every_key', '{events}', 'job_q1_state', 'job_q1_open', 'no window', '00:00:00', '00:00:00', '00:00:00', 'false', 'true', NULL, 'infinity', 'infinity', '00:00:00', '{}', '0', 'false', 'false'),
('job', '2', 'keyless', '{events}', 'job_q2_state', 'job_q2_open', 'TUMBLE', '00:01:00', '00:00:00', '00:00:00', 'false', 'false', '2024-01-01 00:09:39.047', '2024-01-01 00:09:00', '2024-01-01 00:10:00', '00:00:00', '{}', '0', 'false', 'false'),
('job', '3', 'named', '{events}', 'job_q3_state', 'job_q3_open', 'TUMBLE', '00:01:00', '00:00:00', '00:00:00', 'false', 'false', '2024-01-01 00:09:39.047', '2024-01-01 00:09:00', '2024-01-01 00:10:00', '00:00:00', '{}', '0', 'false', 'false'),
('job', '4', 'newest_lone', '{events}', 'job_q4_state', 'job_q4_open', 'TUMBLE', '00:01:00', '00:00:00', '00:00:00', 'false', 'false', '2024-01-01 00:09:39.047', '2024-01-01 00:09:00', '2024-01-01 00:09:00', '00:00:00', '{}', '0', 'false', 'false');

CREATE TABLE public.copies (id integer, k text, price numeric(10,2));
ALTER TABLE public.copies REPLICA IDENTITY FULL;
INSERT INTO public.copies VALUES
('1', 'b', '70.69'),
('10', 'ü', '15.11'),
('11', 'a', '62.91'),
('12', 'ü', '11.96'),
('13', 'a', '48.38'),
('14', 'ü', '3.00'),
('15', 'ü', '68.30'),
('16', 'b', '25.18'),
('17', 'ü', '11.88'),
('18', 'ü', '-11.18'),
('19', 'ü', '68.68'),
('2', 'ü', '53.59'),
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
('4', 'b', '70.47'),
('40', 'ü', '19.50'),
('41', 'ü', '68.35'),
('42', 'ü', '23.26'),
('43', 'ü', '18.01'),
('44', 'b', '66.17'),
('45', 'a', '56.92'),
('46', 'a', '24.17'),
('47', 'b', '-7.05'),
('48', 'ü', '-6.16'),
('49', 'ü', '0.77'),
('5', 'ü', '11.50'),
('50', 'ü', '-1.50'),
('51', 'b', '27.79'),
('52', 'a', '14.36'),
('53', 'a', '31.74'),
('54', 'ü', '-4.12'),
('55', 'b', '78.59'),
('56', 'ü', '9.08'),
('57', 'a', '64.05'),
('58', 'a', '65.09'),
('59', 'ü', '45.74'),
('6', 'ü', '-15.27'),
('60', 'b', '-2.01'),
('7', 'b', '0.06'),
('8', 'ü', '61.44'),
('9', 'a', '10.55');

CREATE TABLE public.every_key (b boolean, i bigint, d numeric(10,2), f double precision, s text, bin bytea, on_day date, at_hour timestamp without time zone, n bigint) WITH (fillfactor=80);
ALTER TABLE public.every_key REPLICA IDENTITY FULL;
CREATE INDEX every_key_d_i_on_day_f_bin_at_hour_s_b_idx ON public.every_key USING btree (d, i, on_day, f, bin, at_hour, s, b);
INSERT INTO public.every_key VALUES
('false', '-1', '-0.25', '0', 'a', E'\\x61', '2024-01-01', '2024-01-01 00:00:00', '10'),
('false', '-1', '-0.25', '0', 'b', E'\\x62', '2024-01-01', '2024-01-01 00:00:00', '6'),
('false', '-1', '-0.25', '0', 'ü', E'\\xc3bc', '2024-01-01', '2024-01-01 00:00:00', '14'),
('true', '0', '0.75', '0.5', 'a', E'\\x61', '2024-01-01', '2024-01-01 00:00:00', '6'),
('true', '0', '0.75', '0.5', 'b', E'\\x62', '2024-01-01', '2024-01-01 00:00:00', '8'),
('true', '0', '0.75', '0.5', 'ü', E'\\xc3bc', '2024-01-01', '2024-01-01 00:00:00', '14'),
(NULL, NULL, NULL, NULL, 'a', E'\\x61', '2024-01-01', '2024-01-01 00:00:00', '1'),
(NULL, NULL, NULL, NULL, 'b', E'\\x62', '2024-01-01', '2024-01-01 00:00:00', '1');

CREATE TABLE public.keyed_copies (slot integer NOT NULL, id integer, PRIMARY KEY (slot));
INSERT INTO public.keyed_copies VALUES
('1', '1'),
('10', '10'),
('11', '11'),
('12', '12'),
('13', '13'),
('14', '14'),
('15', '15'),
('16', '16'),
('17', '17'),
('18', '18'),
('19', '19'),
('2', '2'),
('20', '20'),
('21', '21'),
('22', '22'),
('23', '23'),
('24', '24'),
('25', '25'),
('26', '26'),
('27', '27'),
('28', '28'),
('29', '29'),
('3', '3'),
('30', '30'),
('31', '31'),
('32', '32'),
('33', '33'),
('34', '34'),
('35', '35'),
('36', '36'),
('37', '37'),
('38', '38'),
('39', '39'),
('4', '4'),
('40', '40'),
('41', '41'),
('42', '42'),
('43', '43'),
('44', '44'),
('45', '45'),
('46', '46'),
('47', '47'),
('48', '48'),
('49', '49'),
('5', '5'),
('50', '50'),
('51', '51'),
('52', '52'),
('53', '53'),
('54', '54'),
('55', '55'),
('56', '56'),
('57', '57'),
('58', '58'),
('59', '59'),
('6', '6'),
('60', '60'),
('7', '7'),
('8', '8'),
('9', '9');

CREATE TABLE public.keyless (window_start timestamp without time zone, v integer, n bigint);
ALTER TABLE public.keyless REPLICA IDENTITY FULL;
CREATE INDEX keyless_window_start_v_idx ON public.keyless USING btree (window_start, v);
INSERT INTO public.keyless VALUES
('2024-01-01 00:00:00', '0', '3'),
('2024-01-01 00:00:00', '1', '2'),
('2024-01-01 00:01:00', '0', '3'),
('2024-01-01 00:01:00', '1', '1'),
('2024-01-01 00:01:00', '2', '2'),
('2024-01-01 00:02:00', '0', '2'),
('2024-01-01 00:02:00', '1', '2'),
('2024-01-01 00:02:00', '2', '2'),
('2024-01-01 00:03:00', '0', '2'),
('2024-01-01 00:03:00', '1', '2'),
('2024-01-01 00:03:00', '2', '4'),
('2024-01-01 00:04:00', '1', '2'),
('2024-01-01 00:04:00', '2', '2'),
('2024-01-01 00:04:00', NULL, '1'),
('2024-01-01 00:05:00', '0', '1'),
('2024-01-01 00:05:00', '1', '1'),
('2024-01-01 00:05:00', '2', '2'),
('2024-01-01 00:05:00', NULL, '1'),
('2024-01-01 00:06:00', '0', '2'),
('2024-01-01 00:06:00', '1', '1'),
('2024-01-01 00:06:00', '2', '3'),
('2024-01-01 00:07:00', '0', '2'),
('2024-01-01 00:07:00', '1', '3'),
('2024-01-01 00:07:00', '2', '2'),
('2024-01-01 00:08:00', '0', '2'),
('2024-01-01 00:08:00', '1', '2'),
('2024-01-01 00:08:00', '2', '2');

CREATE TABLE public.named (window_start timestamp without time zone NOT NULL, name text NOT NULL, n bigint, PRIMARY KEY (window_start, name));
INSERT INTO public.named VALUES
('2024-01-01 00:00:00', 'last', '3'),
('2024-01-01 00:01:00', 'first', '1'),
('2024-01-01 00:01:00', 'last', '4'),
('2024-01-01 00:02:00', 'first', '2'),
('2024-01-01 00:02:00', 'last', '3'),
('2024-01-01 00:03:00', 'first', '1'),
('2024-01-01 00:03:00', 'last', '5'),
('2024-01-01 00:04:00', 'first', '1'),
('2024-01-01 00:04:00', 'last', '2'),
('2024-01-01 00:05:00', 'first', '1'),
('2024-01-01 00:05:00', 'last', '3'),
('2024-01-01 00:06:00', 'first', '3'),
('2024-01-01 00:07:00', 'first', '4'),
('2024-01-01 00:07:00', 'last', '2'),
('2024-01-01 00:08:00', 'first', '1'),
('2024-01-01 00:08:00', 'last', '5');
INSERT INTO public.names VALUES
('a', 'first'),
('ü', 'last');

CREATE TABLE public.newest_lone (k text NOT NULL, visitor text NOT NULL, window_start timestamp without time zone, PRIMARY KEY (k, visitor));
INSERT INTO public.newest_lone VALUES
('a', 'user 1', '2024-01-01 00:07:00'),
('a', 'user 2', '2024-01-01 00:08:00'),
('a', 'user 3', '2024-01-01 00:07:00'),
('a', 'user 4', '2024-01-01 00:02:00'),
('b', 'user 0', '2024-01-01 00:04:00'),
('b', 'user 1', '2024-01-01 00:07:00'),
('b', 'user 2', '2024-01-01 00:06:00'),
('b', 'user 3', '2024-01-01 00:01:00'),
('b', 'user 4', '2024-01-01 00:04:00'),
('ü', 'user 0', '2024-01-01 00:08:00'),
('ü', 'user 1', '2024-01-01 00:05:00'),
('ü', 'user 2', '2024-01-01 00:08:00'),
('ü', 'user 3', '2024-01-01 00:05:00'),
('ü', 'user 4', '2024-01-01 00:08:00');

CREATE VIEW pgweir.job_q1_open AS SELECT s.cast_v_6_0_25_as_decimal_10_2, s.cast_v_6_1_as_bigint, s.cast_ts_as_date, s.cast_v_6_as_double_2_0e0, s.encode_k_utf_8, s.floor_ts_hour, s.k, s.v_5, sum(s.row_count)::bigint AS count, sum(s.row_count)::bigint AS row_count FROM pgweir.job_q1_state s GROUP BY s.key_hash, s.cast_v_6_0_25_as_decimal_10_2, s.cast_v_6_1_as_bigint, s.cast_ts_as_date, s.cast_v_6_as_double_2_0e0, s.encode_k_utf_8, s.floor_ts_hour, s.k, s.v_5 HAVING sum(s.row_count)::bigint > 0;
COMMENT ON VIEW pgweir.job_q1_open IS 'The windows of INSERT INTO every_key that the watermark has not closed, with their aggregates so far.';

CREATE VIEW pgweir.job_q2_open AS SELECT w.window_start, w.window_end, s.v_4, sum(s.row_count)::bigint AS count, sum(s.row_count)::bigint AS row_count FROM pgweir.job_q2_state s, LATERAL ( SELECT e.e - '00:01:00'::interval AS window_start, e.e AS window_end FROM generate_series(date_bin('00:01:00'::interval, s.slice_start, '1970-01-01 00:00:00'::timestamp without time zone + '00:01:00'::interval) + '00:01:00'::interval, s.slice_start + '00:01:00'::interval, '00:01:00'::interval) e(e)) w WHERE s.slice_start > ((( SELECT COALESCE(stages.watermark, '-infinity'::timestamp without time zone) + '00:00:00.001'::interval FROM pgweir.stages WHERE stages.job = 'job'::text AND stages.number = 2)) - '00:01:00'::interval) AND w.window_start <= s.slice_start AND w.window_end > (( SELECT COALESCE(stages.watermark, '-infinity'::timestamp without time zone) + '00:00:00.001'::interval FROM pgweir.stages WHERE stages.job = 'job'::text AND stages.number = 2)) GROUP BY w.window_start, w.window_end, s.key_hash, s.v_4 HAVING sum(s.row_count)::bigint > 0;
COMMENT ON VIEW pgweir.job_q2_open IS 'The windows of INSERT INTO keyless that the watermark has not closed, with their aggregates so far.';

CREATE VIEW pgweir.job_q3_open AS SELECT w.window_start, w.window_end, s.names_name, sum(s.row_count)::bigint AS count, sum(s.row_count)::bigint AS row_count FROM pgweir.job_q3_state s, LATERAL ( SELECT e.e - '00:01:00'::interval AS window_start, e.e AS window_end FROM generate_series(date_bin('00:01:00'::interval, s.slice_start, '1970-01-01 00:00:00'::timestamp without time zone + '00:01:00'::interval) + '00:01:00'::interval, s.slice_start + '00:01:00'::interval, '00:01:00'::interval) e(e)) w WHERE s.slice_start > ((( SELECT COALESCE(stages.watermark, '-infinity'::timestamp without time zone) + '00:00:00.001'::interval FROM pgweir.stages WHERE stages.job = 'job'::text AND stages.number = 3)) - '00:01:00'::interval) AND w.window_start <= s.slice_start AND w.window_end > (( SELECT COALESCE(stages.watermark, '-infinity'::timestamp without time zone) + '00:00:00.001'::interval FROM pgweir.stages WHERE stages.job = 'job'::text AND stages.number = 3)) GROUP BY w.window_start, w.window_end, s.key_hash, s.names_name HAVING sum(s.row_count)::bigint > 0;
COMMENT ON VIEW pgweir.job_q3_open IS 'The windows of INSERT INTO named that the watermark has not closed, with their aggregates so far.';

CREATE VIEW pgweir.job_q4_open AS SELECT w.window_start, w.window_end, s.k, s.visitor, sum(s.row_count)::bigint AS count, sum(s.row_count)::bigint AS row_count FROM pgweir.job_q4_state s, LATERAL ( SELECT e.e - '00:01:00'::interval AS window_start, e.e AS window_end FROM generate_series(date_bin('00:01:00'::interval, s.slice_start, '1970-01-01 00:00:00'::timestamp without time zone + '00:01:00'::interval) + '00:01:00'::interval, s.slice_start + '00:01:00'::interval, '00:01:00'::interval) e(e)) w WHERE s.slice_start > ((( SELECT COALESCE(stages.watermark, '-infinity'::timestamp without time zone) + '00:00:00.001'::interval FROM pgweir.stages WHERE stages.job = 'job'::text AND stages.number = 4)) - '00:01:00'::interval) AND w.window_start <= s.slice_start AND w.window_end > (( SELECT COALESCE(stages.watermark, '-infinity'::timestamp without time zone) + '00:00:00.001'::interval FROM pgweir.stages WHERE stages.job = 'job'::text AND stages.number = 4)) GROUP BY w.window_start, w.window_end, s.key_hash, s.k, s.visitor HAVING sum(s.row_count)::bigint > 0;
COMMENT ON VIEW pgweir.job_q4_open IS 'The windows of INSERT INTO newest_lone that the watermark has not closed, with their aggregates so far.';
