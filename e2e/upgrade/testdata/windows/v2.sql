-- What the program at commit 32358c3 stored. Recorded by TestUpgrade; never edit it.

CREATE TABLE pgweir.job_q1_state (slice_start timestamp without time zone, key_hash bigint, first_window_end timestamp without time zone, k text COLLATE "C", row_count bigint, a2_first_value_id integer, a2_first_value_id_micros bigint, a2_first_value_id_partition bigint, a2_first_value_id_offset bigint, a3_last_value_id integer, a3_last_value_id_micros bigint, a3_last_value_id_partition bigint, a3_last_value_id_offset bigint, a4_max_visitor text COLLATE "C", a5_min_v integer, a6_sum_price_n bigint, a6_sum_price numeric) WITH (fillfactor=80, autovacuum_vacuum_scale_factor=0.05, autovacuum_vacuum_threshold=5000);
ALTER TABLE pgweir.job_q1_state REPLICA IDENTITY FULL;
CREATE INDEX job_q1_state_slice_start_key_hash_idx ON pgweir.job_q1_state USING btree (slice_start, key_hash);
COMMENT ON TABLE pgweir.job_q1_state IS 'One row for each slice of time and key, for stage 1 of job job.';
INSERT INTO pgweir.job_q1_state VALUES
('2024-01-01 00:00:00', '1679792701', '-infinity', 'b', '2', '1', '1704067200001000', '1', '0', '4', '1704067239004000', '0', '1', 'user 4', '3', '2', '141.16'),
('2024-01-01 00:00:00', '1892086157', '-infinity', 'ü', '3', '2', '1704067217002000', '0', '0', '5', '1704067253005000', '1', '2', 'user 4', '1', '3', '115.00'),
('2024-01-01 00:01:00', '1580666249', '-infinity', 'a', '1', '9', '1704067306009000', '1', '4', '9', '1704067306009000', '1', '4', 'user 3', '8', '1', '10.55'),
('2024-01-01 00:01:00', '1679792701', '-infinity', 'b', '1', '7', '1704067276007000', '1', '3', '7', '1704067276007000', '1', '3', 'user 3', '3', '1', '0.06'),
('2024-01-01 00:01:00', '1892086157', '-infinity', 'ü', '4', '6', '1704067264006000', '0', '2', '10', '1704067313010000', '0', '4', 'user 4', '1', '4', '62.05'),
('2024-01-01 00:02:00', '1580666249', '-infinity', 'a', '2', '11', '1704067329011000', '1', '5', '13', '1704067354013000', '1', '6', 'user 4', '3', '2', '111.29'),
('2024-01-01 00:02:00', '1679792701', '-infinity', 'b', '1', '60', '1704067363060000', '0', '29', '60', '1704067363060000', '0', '29', 'user 0', '2', '1', '-2.01'),
('2024-01-01 00:02:00', '1892086157', '-infinity', 'ü', '3', '12', '1704067344012000', '0', '5', '15', '1704067377015000', '1', '7', 'user 4', '4', '3', '83.26'),
('2024-01-01 00:03:00', '1580666249', '-infinity', 'a', '1', '58', '1704067394058000', '0', '28', '58', '1704067394058000', '0', '28', 'user 3', '9', '1', '65.09'),
('2024-01-01 00:03:00', '1679792701', '-infinity', 'b', '2', '16', '1704067388016000', '0', '7', '20', '1704067438020000', '0', '9', 'user 4', '5', '2', '45.98'),
('2024-01-01 00:03:00', '1892086157', '-infinity', 'ü', '5', '50', '1704067388050000', '0', '24', '19', '1704067426019000', '1', '9', 'user 3', '3', '5', '63.76'),
('2024-01-01 00:04:00', '1580666249', '-infinity', 'a', '1', '24', '1704067495024000', '0', '11', '24', '1704067495024000', '0', '11', 'user 2', '5', '1', '10.95'),
('2024-01-01 00:04:00', '1679792701', '-infinity', 'b', '2', '22', '1704067466022000', '0', '10', '23', '1704067479023000', '1', '11', 'user 4', '5', '2', '25.99'),
('2024-01-01 00:04:00', '1892086157', '-infinity', 'ü', '2', '21', '1704067459021000', '1', '10', '56', '1704067473056000', '0', '27', 'user 4', '8', '2', '5.04'),
('2024-01-01 00:05:00', '1580666249', '-infinity', 'a', '1', '26', '1704067518026000', '0', '12', '26', '1704067518026000', '0', '12', 'user 2', NULL, '1', '57.17'),
('2024-01-01 00:05:00', '1679792701', '-infinity', 'b', '1', '28', '1704067542028000', '0', '13', '28', '1704067542028000', '0', '13', 'user 1', '11', '1', '17.29'),
('2024-01-01 00:05:00', '1892086157', '-infinity', 'ü', '3', '25', '1704067504025000', '1', '12', '29', '1704067554029000', '1', '14', 'user 4', '1', '3', '141.08'),
('2024-01-01 00:06:00', '1580666249', '-infinity', 'a', '3', '30', '1704067567030000', '0', '14', '34', '1704067614034000', '0', '16', 'user 4', '1', '3', '115.34'),
('2024-01-01 00:06:00', '1679792701', '-infinity', 'b', '3', '31', '1704067578031000', '1', '15', '32', '1704067594032000', '0', '15', 'user 3', '8', '3', '110.48'),
('2024-01-01 00:07:00', '1580666249', '-infinity', 'a', '4', '53', '1704067628053000', '1', '26', '39', '1704067677039000', '1', '19', 'user 3', '2', '4', '178.58'),
('2024-01-01 00:07:00', '1679792701', '-infinity', 'b', '1', '55', '1704067665055000', '1', '27', '55', '1704067665055000', '1', '27', 'user 1', '7', '1', '78.59'),
('2024-01-01 00:07:00', '1892086157', '-infinity', 'ü', '2', '35', '1704067629035000', '1', '17', '38', '1704067664038000', '0', '18', 'user 4', '1', '2', '23.46'),
('2024-01-01 00:08:00', '1580666249', '-infinity', 'a', '1', '52', '1704067690052000', '0', '25', '52', '1704067690052000', '0', '25', 'user 2', '5', '1', '14.36'),
('2024-01-01 00:08:00', '1892086157', '-infinity', 'ü', '5', '40', '1704067695040000', '0', '19', '43', '1704067734043000', '1', '21', 'user 4', '3', '5', '174.86'),
('2024-01-01 00:09:00', '1580666249', '-infinity', 'a', '3', '45', '1704067752045000', '1', '22', '57', '1704067783057000', '1', '28', 'user 2', '5', '3', '145.14'),
('2024-01-01 00:09:00', '1679792701', '-infinity', 'b', '2', '44', '1704067746044000', '0', '21', '47', '1704067784047000', '1', '23', 'user 4', '8', '2', '59.12'),
('2024-01-01 00:09:00', '1892086157', '-infinity', 'ü', '1', '48', '1704067794048000', '0', '23', '48', '1704067794048000', '0', '23', 'user 2', '6', '1', '-6.16');

CREATE TABLE pgweir.job_q2_state (slice_start timestamp without time zone, key_hash bigint, first_window_end timestamp without time zone, k text COLLATE "C", row_count bigint, a2_first_value_id integer, a2_first_value_id_micros bigint, a2_first_value_id_partition bigint, a2_first_value_id_offset bigint, a3_last_value_id integer, a3_last_value_id_micros bigint, a3_last_value_id_partition bigint, a3_last_value_id_offset bigint, a4_max_visitor text COLLATE "C", a5_min_v integer, a6_sum_price_n bigint, a6_sum_price numeric) WITH (fillfactor=80, autovacuum_vacuum_scale_factor=0.05, autovacuum_vacuum_threshold=5000);
ALTER TABLE pgweir.job_q2_state REPLICA IDENTITY FULL;
CREATE INDEX job_q2_state_slice_start_key_hash_idx ON pgweir.job_q2_state USING btree (slice_start, key_hash);
COMMENT ON TABLE pgweir.job_q2_state IS 'One row for each slice of time and key, for stage 2 of job job.';
INSERT INTO pgweir.job_q2_state VALUES
('2024-01-01 00:00:00', '1679792701', '-infinity', 'b', '2', '1', '1704067200001000', '1', '0', '4', '1704067239004000', '0', '1', 'user 4', '3', '2', '141.16'),
('2024-01-01 00:00:00', '1892086157', '-infinity', 'ü', '3', '2', '1704067217002000', '0', '0', '5', '1704067253005000', '1', '2', 'user 4', '1', '3', '115.00'),
('2024-01-01 00:01:00', '1580666249', '-infinity', 'a', '1', '9', '1704067306009000', '1', '4', '9', '1704067306009000', '1', '4', 'user 3', '8', '1', '10.55'),
('2024-01-01 00:01:00', '1679792701', '-infinity', 'b', '1', '7', '1704067276007000', '1', '3', '7', '1704067276007000', '1', '3', 'user 3', '3', '1', '0.06'),
('2024-01-01 00:01:00', '1892086157', '-infinity', 'ü', '4', '6', '1704067264006000', '0', '2', '10', '1704067313010000', '0', '4', 'user 4', '1', '4', '62.05'),
('2024-01-01 00:02:00', '1580666249', '-infinity', 'a', '2', '11', '1704067329011000', '1', '5', '13', '1704067354013000', '1', '6', 'user 4', '3', '2', '111.29'),
('2024-01-01 00:02:00', '1679792701', '-infinity', 'b', '1', '60', '1704067363060000', '0', '29', '60', '1704067363060000', '0', '29', 'user 0', '2', '1', '-2.01'),
('2024-01-01 00:02:00', '1892086157', '-infinity', 'ü', '3', '12', '1704067344012000', '0', '5', '15', '1704067377015000', '1', '7', 'user 4', '4', '3', '83.26'),
('2024-01-01 00:03:00', '1580666249', '-infinity', 'a', '1', '58', '1704067394058000', '0', '28', '58', '1704067394058000', '0', '28', 'user 3', '9', '1', '65.09'),
('2024-01-01 00:03:00', '1679792701', '-infinity', 'b', '2', '16', '1704067388016000', '0', '7', '20', '1704067438020000', '0', '9', 'user 4', '5', '2', '45.98'),
('2024-01-01 00:03:00', '1892086157', '-infinity', 'ü', '5', '50', '1704067388050000', '0', '24', '19', '1704067426019000', '1', '9', 'user 3', '3', '5', '63.76'),
('2024-01-01 00:04:00', '1580666249', '-infinity', 'a', '1', '24', '1704067495024000', '0', '11', '24', '1704067495024000', '0', '11', 'user 2', '5', '1', '10.95'),
('2024-01-01 00:04:00', '1679792701', '-infinity', 'b', '2', '22', '1704067466022000', '0', '10', '23', '1704067479023000', '1', '11', 'user 4', '5', '2', '25.99'),
('2024-01-01 00:04:00', '1892086157', '-infinity', 'ü', '2', '21', '1704067459021000', '1', '10', '56', '1704067473056000', '0', '27', 'user 4', '8', '2', '5.04'),
('2024-01-01 00:05:00', '1580666249', '-infinity', 'a', '1', '26', '1704067518026000', '0', '12', '26', '1704067518026000', '0', '12', 'user 2', NULL, '1', '57.17'),
('2024-01-01 00:05:00', '1679792701', '-infinity', 'b', '1', '28', '1704067542028000', '0', '13', '28', '1704067542028000', '0', '13', 'user 1', '11', '1', '17.29'),
('2024-01-01 00:05:00', '1892086157', '-infinity', 'ü', '3', '25', '1704067504025000', '1', '12', '29', '1704067554029000', '1', '14', 'user 4', '1', '3', '141.08'),
('2024-01-01 00:06:00', '1580666249', '-infinity', 'a', '3', '30', '1704067567030000', '0', '14', '34', '1704067614034000', '0', '16', 'user 4', '1', '3', '115.34'),
('2024-01-01 00:06:00', '1679792701', '-infinity', 'b', '3', '31', '1704067578031000', '1', '15', '32', '1704067594032000', '0', '15', 'user 3', '8', '3', '110.48'),
('2024-01-01 00:07:00', '1580666249', '-infinity', 'a', '4', '53', '1704067628053000', '1', '26', '39', '1704067677039000', '1', '19', 'user 3', '2', '4', '178.58'),
('2024-01-01 00:07:00', '1679792701', '-infinity', 'b', '1', '55', '1704067665055000', '1', '27', '55', '1704067665055000', '1', '27', 'user 1', '7', '1', '78.59'),
('2024-01-01 00:07:00', '1892086157', '-infinity', 'ü', '2', '35', '1704067629035000', '1', '17', '38', '1704067664038000', '0', '18', 'user 4', '1', '2', '23.46'),
('2024-01-01 00:08:00', '1580666249', '-infinity', 'a', '1', '52', '1704067690052000', '0', '25', '52', '1704067690052000', '0', '25', 'user 2', '5', '1', '14.36'),
('2024-01-01 00:08:00', '1892086157', '-infinity', 'ü', '5', '40', '1704067695040000', '0', '19', '43', '1704067734043000', '1', '21', 'user 4', '3', '5', '174.86'),
('2024-01-01 00:09:00', '1580666249', '-infinity', 'a', '3', '45', '1704067752045000', '1', '22', '57', '1704067783057000', '1', '28', 'user 2', '5', '3', '145.14'),
('2024-01-01 00:09:00', '1679792701', '-infinity', 'b', '2', '44', '1704067746044000', '0', '21', '47', '1704067784047000', '1', '23', 'user 4', '8', '2', '59.12'),
('2024-01-01 00:09:00', '1892086157', '-infinity', 'ü', '1', '48', '1704067794048000', '0', '23', '48', '1704067794048000', '0', '23', 'user 2', '6', '1', '-6.16');

CREATE TABLE pgweir.job_q3_state (window_start timestamp without time zone, window_end timestamp without time zone, key_hash bigint, flushed boolean, k text COLLATE "C", row_count bigint, a2_first_value_id integer, a2_first_value_id_micros bigint, a2_first_value_id_partition bigint, a2_first_value_id_offset bigint, a3_last_value_id integer, a3_last_value_id_micros bigint, a3_last_value_id_partition bigint, a3_last_value_id_offset bigint, a4_max_visitor text COLLATE "C", a5_min_v integer, a6_sum_price_n bigint, a6_sum_price numeric) WITH (fillfactor=100, autovacuum_vacuum_scale_factor=0.05, autovacuum_vacuum_threshold=5000);
ALTER TABLE pgweir.job_q3_state REPLICA IDENTITY FULL;
CREATE INDEX job_q3_state_key_hash_window_end_idx ON pgweir.job_q3_state USING btree (key_hash, window_end);
CREATE INDEX job_q3_state_window_end_idx ON pgweir.job_q3_state USING btree (window_end);
COMMENT ON TABLE pgweir.job_q3_state IS 'One row for each session and key, for stage 3 of job job.';
INSERT INTO pgweir.job_q3_state VALUES
('2024-01-01 00:00:00.001', '2024-01-01 00:00:30.001', '1679792701', 'false', 'b', '1', '1', '1704067200001000', '1', '0', '1', '1704067200001000', '1', '0', 'user 1', '7', '1', '70.69'),
('2024-01-01 00:00:17.002', '2024-01-01 00:02:23.01', '1892086157', 'false', 'ü', '7', '2', '1704067217002000', '0', '0', '10', '1704067313010000', '0', '4', 'user 4', '1', '7', '177.05'),
('2024-01-01 00:00:39.004', '2024-01-01 00:01:09.004', '1679792701', 'false', 'b', '1', '4', '1704067239004000', '0', '1', '4', '1704067239004000', '0', '1', 'user 4', '3', '1', '70.47'),
('2024-01-01 00:01:16.007', '2024-01-01 00:01:46.007', '1679792701', 'false', 'b', '1', '7', '1704067276007000', '1', '3', '7', '1704067276007000', '1', '3', 'user 3', '3', '1', '0.06'),
('2024-01-01 00:01:46.009', '2024-01-01 00:03:04.013', '1580666249', 'false', 'a', '3', '9', '1704067306009000', '1', '4', '13', '1704067354013000', '1', '6', 'user 4', '3', '3', '121.84'),
('2024-01-01 00:02:24.012', '2024-01-01 00:04:16.019', '1892086157', 'false', 'ü', '8', '12', '1704067344012000', '0', '5', '19', '1704067426019000', '1', '9', 'user 4', '3', '8', '147.02'),
('2024-01-01 00:02:43.06', '2024-01-01 00:03:38.016', '1679792701', 'false', 'b', '2', '60', '1704067363060000', '0', '29', '16', '1704067388016000', '0', '7', 'user 4', '2', '2', '23.17'),
('2024-01-01 00:03:14.058', '2024-01-01 00:03:44.058', '1580666249', 'false', 'a', '1', '58', '1704067394058000', '0', '28', '58', '1704067394058000', '0', '28', 'user 3', '9', '1', '65.09'),
('2024-01-01 00:03:58.02', '2024-01-01 00:05:09.023', '1679792701', 'false', 'b', '3', '20', '1704067438020000', '0', '9', '23', '1704067479023000', '1', '11', 'user 4', '5', '3', '46.79'),
('2024-01-01 00:04:19.021', '2024-01-01 00:05:03.056', '1892086157', 'false', 'ü', '2', '21', '1704067459021000', '1', '10', '56', '1704067473056000', '0', '27', 'user 4', '8', '2', '5.04'),
('2024-01-01 00:04:55.024', '2024-01-01 00:05:48.026', '1580666249', 'false', 'a', '2', '24', '1704067495024000', '0', '11', '26', '1704067518026000', '0', '12', 'user 2', '5', '2', '68.12'),
('2024-01-01 00:05:04.025', '2024-01-01 00:06:24.029', '1892086157', 'false', 'ü', '3', '25', '1704067504025000', '1', '12', '29', '1704067554029000', '1', '14', 'user 4', '1', '3', '141.08'),
('2024-01-01 00:05:42.028', '2024-01-01 00:06:12.028', '1679792701', 'false', 'b', '1', '28', '1704067542028000', '0', '13', '28', '1704067542028000', '0', '13', 'user 1', '11', '1', '17.29'),
('2024-01-01 00:06:07.03', '2024-01-01 00:06:37.03', '1580666249', 'false', 'a', '1', '30', '1704067567030000', '0', '14', '30', '1704067567030000', '0', '14', 'user 4', '1', '1', '51.95'),
('2024-01-01 00:06:18.031', '2024-01-01 00:07:04.032', '1679792701', 'false', 'b', '3', '31', '1704067578031000', '1', '15', '32', '1704067594032000', '0', '15', 'user 3', '8', '3', '110.48'),
('2024-01-01 00:06:43.033', '2024-01-01 00:08:40.052', '1580666249', 'false', 'a', '7', '33', '1704067603033000', '1', '16', '52', '1704067690052000', '0', '25', 'user 4', '2', '7', '256.33'),
('2024-01-01 00:07:09.035', '2024-01-01 00:07:39.035', '1892086157', 'false', 'ü', '1', '35', '1704067629035000', '1', '17', '35', '1704067629035000', '1', '17', 'user 4', '1', '1', '-2.98'),
('2024-01-01 00:07:44.038', '2024-01-01 00:08:14.038', '1892086157', 'false', 'ü', '1', '38', '1704067664038000', '0', '18', '38', '1704067664038000', '0', '18', 'user 2', '9', '1', '26.44'),
('2024-01-01 00:07:45.055', '2024-01-01 00:08:15.055', '1679792701', 'false', 'b', '1', '55', '1704067665055000', '1', '27', '55', '1704067665055000', '1', '27', 'user 1', '7', '1', '78.59'),
('2024-01-01 00:08:15.04', '2024-01-01 00:09:24.043', '1892086157', 'false', 'ü', '5', '40', '1704067695040000', '0', '19', '43', '1704067734043000', '1', '21', 'user 4', '3', '5', '174.86'),
('2024-01-01 00:09:06.044', '2024-01-01 00:09:36.044', '1679792701', 'false', 'b', '1', '44', '1704067746044000', '0', '21', '44', '1704067746044000', '0', '21', 'user 2', '8', '1', '66.17'),
('2024-01-01 00:09:12.045', '2024-01-01 00:10:13.057', '1580666249', 'false', 'a', '3', '45', '1704067752045000', '1', '22', '57', '1704067783057000', '1', '28', 'user 2', '5', '3', '145.14'),
('2024-01-01 00:09:44.047', '2024-01-01 00:10:14.047', '1679792701', 'false', 'b', '1', '47', '1704067784047000', '1', '23', '47', '1704067784047000', '1', '23', 'user 4', '11', '1', '-7.05'),
('2024-01-01 00:09:54.048', '2024-01-01 00:10:24.048', '1892086157', 'false', 'ü', '1', '48', '1704067794048000', '0', '23', '48', '1704067794048000', '0', '23', 'user 2', '6', '1', '-6.16');

CREATE TABLE pgweir.job_q4_state (slice_start timestamp without time zone, key_hash bigint, k text COLLATE "C", row_count bigint, a1_avg_v_n bigint, a1_avg_v numeric, a2_count_if_v_5 bigint, a4_first_value_id integer, a4_first_value_id_micros bigint, a4_first_value_id_partition bigint, a4_first_value_id_offset bigint, a5_last_value_id integer, a5_last_value_id_micros bigint, a5_last_value_id_partition bigint, a5_last_value_id_offset bigint, a6_max_visitor text COLLATE "C", a7_min_v integer, a8_sum_cast_v_as_double_2_0e0_n bigint, a8_sum_cast_v_as_double_2_0e0 double precision, a9_sum_price_n bigint, a9_sum_price numeric, a10_var_pop_cast_v_as_double_n bigint, a10_var_pop_cast_v_as_double_sum double precision, a10_var_pop_cast_v_as_double_sum_rest double precision, a10_var_pop_cast_v_as_double_sum_pos_inf bigint, a10_var_pop_cast_v_as_double_sum_neg_inf bigint, a10_var_pop_cast_v_as_double_squares double precision, a10_var_pop_cast_v_as_double_squares_rest double precision) WITH (fillfactor=80, autovacuum_vacuum_scale_factor=0.05, autovacuum_vacuum_threshold=5000);
ALTER TABLE pgweir.job_q4_state REPLICA IDENTITY FULL;
CREATE INDEX job_q4_state_slice_start_key_hash_idx ON pgweir.job_q4_state USING btree (slice_start, key_hash);
COMMENT ON TABLE pgweir.job_q4_state IS 'One row for each slice of time and key, for stage 4 of job job.';
INSERT INTO pgweir.job_q4_state VALUES
('-infinity', '1580666249', 'a', '17', '16', '85', '6', '9', '1704067306009000', '1', '4', '57', '1704067783057000', '1', '28', 'user 4', '1', '16', '42.5', '17', '708.47', '16', '85', '0', '0', '0', '559', '0'),
('-infinity', '1679792701', 'b', '15', '14', '92', '8', '1', '1704067200001000', '1', '0', '47', '1704067784047000', '1', '23', 'user 4', '2', '14', '46', '15', '476.66', '14', '92', '0', '0', '0', '710', '0'),
('-infinity', '1892086157', 'ü', '28', '28', '161', '14', '2', '1704067217002000', '0', '0', '48', '1704067794048000', '0', '23', 'user 4', '1', '28', '80.5', '28', '662.35', '28', '161', '0', '0', '0', '1257', '0');

CREATE TABLE pgweir.job_q5_state (slice_start timestamp without time zone, key_hash bigint, k text COLLATE "C", row_count bigint, a2_first_value_id integer, a2_first_value_id_micros bigint, a2_first_value_id_partition bigint, a2_first_value_id_offset bigint, a3_last_value_id integer, a3_last_value_id_micros bigint, a3_last_value_id_partition bigint, a3_last_value_id_offset bigint, a4_max_visitor text COLLATE "C", a5_min_v integer, a6_sum_price_n bigint, a6_sum_price numeric) WITH (fillfactor=80, autovacuum_vacuum_scale_factor=0.05, autovacuum_vacuum_threshold=5000);
ALTER TABLE pgweir.job_q5_state REPLICA IDENTITY FULL;
CREATE INDEX job_q5_state_slice_start_key_hash_idx ON pgweir.job_q5_state USING btree (slice_start, key_hash);
COMMENT ON TABLE pgweir.job_q5_state IS 'One row for each slice of time and key, for stage 5 of job job.';
INSERT INTO pgweir.job_q5_state VALUES
('2024-01-01 00:00:00', '1679792701', 'b', '2', '1', '1704067200001000', '1', '0', '4', '1704067239004000', '0', '1', 'user 4', '3', '2', '141.16'),
('2024-01-01 00:00:00', '1892086157', 'ü', '3', '2', '1704067217002000', '0', '0', '5', '1704067253005000', '1', '2', 'user 4', '1', '3', '115.00'),
('2024-01-01 00:01:00', '1580666249', 'a', '1', '9', '1704067306009000', '1', '4', '9', '1704067306009000', '1', '4', 'user 3', '8', '1', '10.55'),
('2024-01-01 00:01:00', '1679792701', 'b', '1', '7', '1704067276007000', '1', '3', '7', '1704067276007000', '1', '3', 'user 3', '3', '1', '0.06'),
('2024-01-01 00:01:00', '1892086157', 'ü', '4', '6', '1704067264006000', '0', '2', '10', '1704067313010000', '0', '4', 'user 4', '1', '4', '62.05'),
('2024-01-01 00:02:00', '1580666249', 'a', '2', '11', '1704067329011000', '1', '5', '13', '1704067354013000', '1', '6', 'user 4', '3', '2', '111.29'),
('2024-01-01 00:02:00', '1679792701', 'b', '1', '60', '1704067363060000', '0', '29', '60', '1704067363060000', '0', '29', 'user 0', '2', '1', '-2.01'),
('2024-01-01 00:02:00', '1892086157', 'ü', '3', '12', '1704067344012000', '0', '5', '15', '1704067377015000', '1', '7', 'user 4', '4', '3', '83.26'),
('2024-01-01 00:03:00', '1580666249', 'a', '1', '58', '1704067394058000', '0', '28', '58', '1704067394058000', '0', '28', 'user 3', '9', '1', '65.09'),
('2024-01-01 00:03:00', '1679792701', 'b', '2', '16', '1704067388016000', '0', '7', '20', '1704067438020000', '0', '9', 'user 4', '5', '2', '45.98'),
('2024-01-01 00:03:00', '1892086157', 'ü', '5', '50', '1704067388050000', '0', '24', '19', '1704067426019000', '1', '9', 'user 3', '3', '5', '63.76'),
('2024-01-01 00:04:00', '1580666249', 'a', '1', '24', '1704067495024000', '0', '11', '24', '1704067495024000', '0', '11', 'user 2', '5', '1', '10.95'),
('2024-01-01 00:04:00', '1679792701', 'b', '2', '22', '1704067466022000', '0', '10', '23', '1704067479023000', '1', '11', 'user 4', '5', '2', '25.99'),
('2024-01-01 00:04:00', '1892086157', 'ü', '2', '21', '1704067459021000', '1', '10', '56', '1704067473056000', '0', '27', 'user 4', '8', '2', '5.04'),
('2024-01-01 00:05:00', '1580666249', 'a', '1', '26', '1704067518026000', '0', '12', '26', '1704067518026000', '0', '12', 'user 2', NULL, '1', '57.17'),
('2024-01-01 00:05:00', '1679792701', 'b', '1', '28', '1704067542028000', '0', '13', '28', '1704067542028000', '0', '13', 'user 1', '11', '1', '17.29'),
('2024-01-01 00:05:00', '1892086157', 'ü', '3', '25', '1704067504025000', '1', '12', '29', '1704067554029000', '1', '14', 'user 4', '1', '3', '141.08'),
('2024-01-01 00:06:00', '1580666249', 'a', '3', '30', '1704067567030000', '0', '14', '34', '1704067614034000', '0', '16', 'user 4', '1', '3', '115.34'),
('2024-01-01 00:06:00', '1679792701', 'b', '3', '31', '1704067578031000', '1', '15', '32', '1704067594032000', '0', '15', 'user 3', '8', '3', '110.48'),
('2024-01-01 00:07:00', '1580666249', 'a', '4', '53', '1704067628053000', '1', '26', '39', '1704067677039000', '1', '19', 'user 3', '2', '4', '178.58'),
('2024-01-01 00:07:00', '1679792701', 'b', '1', '55', '1704067665055000', '1', '27', '55', '1704067665055000', '1', '27', 'user 1', '7', '1', '78.59'),
('2024-01-01 00:07:00', '1892086157', 'ü', '2', '35', '1704067629035000', '1', '17', '38', '1704067664038000', '0', '18', 'user 4', '1', '2', '23.46'),
('2024-01-01 00:08:00', '1580666249', 'a', '1', '52', '1704067690052000', '0', '25', '52', '1704067690052000', '0', '25', 'user 2', '5', '1', '14.36'),
('2024-01-01 00:08:00', '1892086157', 'ü', '5', '40', '1704067695040000', '0', '19', '43', '1704067734043000', '1', '21', 'user 4', '3', '5', '174.86'),
('2024-01-01 00:09:00', '1580666249', 'a', '3', '45', '1704067752045000', '1', '22', '57', '1704067783057000', '1', '28', 'user 2', '5', '3', '145.14'),
('2024-01-01 00:09:00', '1679792701', 'b', '2', '44', '1704067746044000', '0', '21', '47', '1704067784047000', '1', '23', 'user 4', '8', '2', '59.12'),
('2024-01-01 00:09:00', '1892086157', 'ü', '1', '48', '1704067794048000', '0', '23', '48', '1704067794048000', '0', '23', 'user 2', '6', '1', '-6.16');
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

CREATE TABLE tumbled (window_start TIMESTAMP(3), k STRING, n BIGINT, total DECIMAL(20, 2), least_v INT, last_name STRING, first_id INT, last_id INT, PRIMARY KEY (window_start, k) NOT ENFORCED)
WITH (''connector'' = ''jdbc'', ''url'' = ''jdbc:postgresql://postgres/postgres'', ''table-name'' = ''tumbled'');
INSERT INTO tumbled
SELECT window_start, k, COUNT(*), SUM(price), MIN(v), MAX(visitor), FIRST_VALUE(id), LAST_VALUE(id)
FROM tumbling GROUP BY window_start, window_end, k;

CREATE TABLE hopped (window_start TIMESTAMP(3), k STRING, n BIGINT, total DECIMAL(20, 2), least_v INT, last_name STRING, first_id INT, last_id INT, PRIMARY KEY (window_start, k) NOT ENFORCED)
WITH (''connector'' = ''jdbc'', ''url'' = ''jdbc:postgresql://postgres/postgres'', ''table-name'' = ''hopped'');
INSERT INTO hopped
SELECT window_start, k, COUNT(*), SUM(price), MIN(v), MAX(visitor), FIRST_VALUE(id), LAST_VALUE(id)
FROM HOP(TABLE events, DESCRIPTOR(ts), INTERVAL ''1'' MINUTE, INTERVAL ''3'' MINUTE) GROUP BY window_start, window_end, k;

CREATE TABLE cumulated (window_end TIMESTAMP(3), k STRING, n BIGINT, total DECIMAL(20, 2), least_v INT, last_name STRING, first_id INT, last_id INT, PRIMARY KEY (window_end, k) NOT ENFORCED)
WITH (''connector'' = ''jdbc'', ''url'' = ''jdbc:postgresql://postgres/postgres'', ''table-name'' = ''cumulated'');
INSERT INTO cumulated
SELECT window_end, k, COUNT(*), SUM(price), MIN(v), MAX(visitor), FIRST_VALUE(id), LAST_VALUE(id)
FROM CUMULATE(TABLE events, DESCRIPTOR(ts), INTERVAL ''1'' MINUTE, INTERVAL ''4'' MINUTE) GROUP BY window_start, window_end, k;

CREATE TABLE sessions (window_start TIMESTAMP(3), window_end TIMESTAMP(3), k STRING, n BIGINT, total DECIMAL(20, 2), least_v INT, last_name STRING, first_id INT, last_id INT, PRIMARY KEY (window_start, k) NOT ENFORCED)
WITH (''connector'' = ''jdbc'', ''url'' = ''jdbc:postgresql://postgres/postgres'', ''table-name'' = ''sessions'');
INSERT INTO sessions
SELECT window_start, window_end, k, COUNT(*), SUM(price), MIN(v), MAX(visitor), FIRST_VALUE(id), LAST_VALUE(id)
FROM SESSION(TABLE events PARTITION BY k, DESCRIPTOR(ts), INTERVAL ''30'' SECOND) GROUP BY window_start, window_end, k;

CREATE TABLE totals (k STRING, n BIGINT, total DECIMAL(20, 2), least_v INT, last_name STRING, first_id INT, last_id INT,
  mean INT, halves DOUBLE, spread DECIMAL(20, 3), large BIGINT, PRIMARY KEY (k) NOT ENFORCED)
WITH (''connector'' = ''jdbc'', ''url'' = ''jdbc:postgresql://postgres/postgres'', ''table-name'' = ''totals'');
INSERT INTO totals
SELECT k, COUNT(*), SUM(price), MIN(v), MAX(visitor), FIRST_VALUE(id), LAST_VALUE(id),
  AVG(v), SUM(CAST(v AS DOUBLE) / 2), CAST(VAR_POP(CAST(v AS DOUBLE)) AS DECIMAL(20, 3)), COUNT(*) FILTER (WHERE v > 5)
FROM events GROUP BY k;
', 'INSERT cumulated writes table cumulated with key k, window_end
  window_end = window_end
  k = k
  n = count
  total = ASSIGN(sum_price AS DECIMAL(20, 2))
  least_v = min_v
  last_name = max_visitor
  first_id = first_value_id
  last_id = last_value_id
  FROM stage 1: CUMULATE of 4 min every 1 min; rows appear when their window closes
    count = COUNT(*)
    first_value_id = FIRST_VALUE(id)
    last_value_id = LAST_VALUE(id)
    max_visitor = MAX(visitor)
    min_v = MIN(v)
    sum_price = SUM(price)
    time = ts
    key k = k
    value id = id
    value price = price
    value v = v
    value visitor = visitor
    FROM events

INSERT hopped writes table hopped with key k, window_start
  window_start = window_start
  k = k
  n = count
  total = ASSIGN(sum_price AS DECIMAL(20, 2))
  least_v = min_v
  last_name = max_visitor
  first_id = first_value_id
  last_id = last_value_id
  FROM stage 2: HOP of 3 min every 1 min; rows appear when their window closes
    count = COUNT(*)
    first_value_id = FIRST_VALUE(id)
    last_value_id = LAST_VALUE(id)
    max_visitor = MAX(visitor)
    min_v = MIN(v)
    sum_price = SUM(price)
    time = ts
    key k = k
    value id = id
    value price = price
    value v = v
    value visitor = visitor
    FROM events

INSERT sessions writes table sessions with key k, window_start
  window_start = window_start
  window_end = window_end
  k = k
  n = count
  total = ASSIGN(sum_price AS DECIMAL(20, 2))
  least_v = min_v
  last_name = max_visitor
  first_id = first_value_id
  last_id = last_value_id
  FROM stage 3: SESSION of 30 s for each k; rows appear when their window closes
    count = COUNT(*)
    first_value_id = FIRST_VALUE(id)
    last_value_id = LAST_VALUE(id)
    max_visitor = MAX(visitor)
    min_v = MIN(v)
    sum_price = SUM(price)
    time = ts
    key k = k
    value id = id
    value price = price
    value v = v
    value visitor = visitor
    FROM events

INSERT totals writes table totals with key k
  k = k
  n = count
  total = ASSIGN(sum_price AS DECIMAL(20, 2))
  least_v = min_v
  last_name = max_visitor
  first_id = first_value_id
  last_id = last_value_id
  mean = avg_v
  halves = sum_cast_v_as_double_2_0e0
  spread = CAST(var_pop_cast_v_as_double AS DECIMAL(20, 3))
  large = count_if_v_5
  FROM stage 4: no window; rows appear as they change
    avg_v = AVG(v)
    count_if_v_5 = COUNT(*) FILTER (WHERE v_5)
    count = COUNT(*)
    first_value_id = FIRST_VALUE(id)
    last_value_id = LAST_VALUE(id)
    max_visitor = MAX(visitor)
    min_v = MIN(v)
    sum_cast_v_as_double_2_0e0 = SUM(cast_v_as_double_2_0e0)
    sum_price = SUM(price)
    var_pop_cast_v_as_double = VAR_POP(cast_v_as_double)
    key k = k
    value cast_v_as_double = CAST(v AS DOUBLE)
    value cast_v_as_double_2_0e0 = CAST(v AS DOUBLE) / 2.0E0
    value id = id
    value price = price
    value v = v
    value v_5 = v > 5
    value visitor = visitor
    FROM events

INSERT tumbled writes table tumbled with key k, window_start
  window_start = window_start
  k = k
  n = count
  total = ASSIGN(sum_price AS DECIMAL(20, 2))
  least_v = min_v
  last_name = max_visitor
  first_id = first_value_id
  last_id = last_value_id
  FROM stage 5: TUMBLE of 1 min; rows appear when their window closes
    count = COUNT(*)
    first_value_id = FIRST_VALUE(id)
    last_value_id = LAST_VALUE(id)
    max_visitor = MAX(visitor)
    min_v = MIN(v)
    sum_price = SUM(price)
    time = ts
    key k = k
    value id = id
    value price = price
    value v = v
    value visitor = visitor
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
', '{"after": ["cumulated from stage 1: first_id INT = first_value_id", "cumulated from stage 1: last_id INT = last_value_id", "cumulated from stage 1: last_name STRING = max_visitor", "cumulated from stage 1: least_v INT = min_v", "cumulated from stage 1: n BIGINT = count", "cumulated from stage 1: total DECIMAL(20, 2) = ASSIGN(sum_price AS DECIMAL(20, 2))", "hopped from stage 2: first_id INT = first_value_id", "hopped from stage 2: last_id INT = last_value_id", "hopped from stage 2: last_name STRING = max_visitor", "hopped from stage 2: least_v INT = min_v", "hopped from stage 2: n BIGINT = count", "hopped from stage 2: total DECIMAL(20, 2) = ASSIGN(sum_price AS DECIMAL(20, 2))", "sessions from stage 3: first_id INT = first_value_id", "sessions from stage 3: last_id INT = last_value_id", "sessions from stage 3: last_name STRING = max_visitor", "sessions from stage 3: least_v INT = min_v", "sessions from stage 3: n BIGINT = count", "sessions from stage 3: total DECIMAL(20, 2) = ASSIGN(sum_price AS DECIMAL(20, 2))", "sessions from stage 3: window_end TIMESTAMP(3) = window_end", "stage 1: rows appear when their window closes", "stage 2: rows appear when their window closes", "stage 3: rows appear when their window closes", "stage 4: rows appear as they change", "stage 5: rows appear when their window closes", "totals from stage 4: first_id INT = first_value_id", "totals from stage 4: halves DOUBLE = sum_cast_v_as_double_2_0e0", "totals from stage 4: large BIGINT = count_if_v_5", "totals from stage 4: last_id INT = last_value_id", "totals from stage 4: last_name STRING = max_visitor", "totals from stage 4: least_v INT = min_v", "totals from stage 4: mean INT = avg_v", "totals from stage 4: n BIGINT = count", "totals from stage 4: spread DECIMAL(20, 3) = CAST(var_pop_cast_v_as_double AS DECIMAL(20, 3))", "totals from stage 4: total DECIMAL(20, 2) = ASSIGN(sum_price AS DECIMAL(20, 2))", "tumbled from stage 5: first_id INT = first_value_id", "tumbled from stage 5: last_id INT = last_value_id", "tumbled from stage 5: last_name STRING = max_visitor", "tumbled from stage 5: least_v INT = min_v", "tumbled from stage 5: n BIGINT = count", "tumbled from stage 5: total DECIMAL(20, 2) = ASSIGN(sum_price AS DECIMAL(20, 2))"], "before": ["events: column id INT", "events: column k STRING", "events: column price DECIMAL(10, 2)", "events: column ts TIMESTAMP(3)", "events: column v INT", "events: column visitor STRING", "events: event time ts = ts", "events: format json", "events: watermark delay 5 s"], "version": 2, "identity": ["cumulated from stage 1", "cumulated from stage 1: k STRING = k", "cumulated from stage 1: window_end TIMESTAMP(3) = window_end", "cumulated writes table cumulated with key k, window_end", "events reads topic <EVENTS>", "hopped from stage 2", "hopped from stage 2: k STRING = k", "hopped from stage 2: window_start TIMESTAMP(3) = window_start", "hopped writes table hopped with key k, window_start", "sessions from stage 3", "sessions from stage 3: k STRING = k", "sessions from stage 3: window_start TIMESTAMP(3) = window_start", "sessions writes table sessions with key k, window_start", "stage 1 from events", "stage 1 from events: key k STRING = k", "stage 1 from events: time TIMESTAMP(3) = ts", "stage 1 from events: value id INT = id", "stage 1 from events: value price DECIMAL(10, 2) = price", "stage 1 from events: value v INT = v", "stage 1 from events: value visitor STRING = visitor", "stage 1: CUMULATE of 4 min every 1 min", "stage 1: count = COUNT(*)", "stage 1: first_value_id = FIRST_VALUE(id)", "stage 1: last_value_id = LAST_VALUE(id)", "stage 1: max_visitor = MAX(visitor)", "stage 1: min_v = MIN(v)", "stage 1: sum_price = SUM(price)", "stage 2 from events", "stage 2 from events: key k STRING = k", "stage 2 from events: time TIMESTAMP(3) = ts", "stage 2 from events: value id INT = id", "stage 2 from events: value price DECIMAL(10, 2) = price", "stage 2 from events: value v INT = v", "stage 2 from events: value visitor STRING = visitor", "stage 2: HOP of 3 min every 1 min", "stage 2: count = COUNT(*)", "stage 2: first_value_id = FIRST_VALUE(id)", "stage 2: last_value_id = LAST_VALUE(id)", "stage 2: max_visitor = MAX(visitor)", "stage 2: min_v = MIN(v)", "stage 2: sum_price = SUM(price)", "stage 3 from events", "stage 3 from events: key k STRING = k", "stage 3 from events: time TIMESTAMP(3) = ts", "stage 3 from events: value id INT = id", "stage 3 from events: value price DECIMAL(10, 2) = price", "stage 3 from events: value v INT = v", "stage 3 from events: value visitor STRING = visitor", "stage 3: SESSION of 30 s for each k", "stage 3: count = COUNT(*)", "stage 3: first_value_id = FIRST_VALUE(id)", "stage 3: last_value_id = LAST_VALUE(id)", "stage 3: max_visitor = MAX(visitor)", "stage 3: min_v = MIN(v)", "stage 3: sum_price = SUM(price)", "stage 4 from events", "stage 4 from events: key k STRING = k", "stage 4 from events: value cast_v_as_double DOUBLE = CAST(v AS DOUBLE)", "stage 4 from events: value cast_v_as_double_2_0e0 DOUBLE = CAST(v AS DOUBLE) / 2.0E0", "stage 4 from events: value id INT = id", "stage 4 from events: value price DECIMAL(10, 2) = price", "stage 4 from events: value v INT = v", "stage 4 from events: value v_5 BOOLEAN = v > 5", "stage 4 from events: value visitor STRING = visitor", "stage 4: avg_v = AVG(v)", "stage 4: count = COUNT(*)", "stage 4: count_if_v_5 = COUNT(*) FILTER (WHERE v_5)", "stage 4: first_value_id = FIRST_VALUE(id)", "stage 4: last_value_id = LAST_VALUE(id)", "stage 4: max_visitor = MAX(visitor)", "stage 4: min_v = MIN(v)", "stage 4: no window", "stage 4: sum_cast_v_as_double_2_0e0 = SUM(cast_v_as_double_2_0e0)", "stage 4: sum_price = SUM(price)", "stage 4: var_pop_cast_v_as_double = VAR_POP(cast_v_as_double)", "stage 5 from events", "stage 5 from events: key k STRING = k", "stage 5 from events: time TIMESTAMP(3) = ts", "stage 5 from events: value id INT = id", "stage 5 from events: value price DECIMAL(10, 2) = price", "stage 5 from events: value v INT = v", "stage 5 from events: value visitor STRING = visitor", "stage 5: TUMBLE of 1 min", "stage 5: count = COUNT(*)", "stage 5: first_value_id = FIRST_VALUE(id)", "stage 5: last_value_id = LAST_VALUE(id)", "stage 5: max_visitor = MAX(visitor)", "stage 5: min_v = MIN(v)", "stage 5: sum_price = SUM(price)", "time zone UTC", "totals from stage 4", "totals from stage 4: k STRING = k", "totals writes table totals with key k", "tumbled from stage 5", "tumbled from stage 5: k STRING = k", "tumbled from stage 5: window_start TIMESTAMP(3) = window_start", "tumbled writes table tumbled with key k, window_start"]}', '1', 'UTC', '00:00:00', 'true', 'false', '2024-01-01 00:09:39.047', '60', '300', '0', '0', '0', '100', '48', '11.232', NULL, NULL, '2027-01-04 13:13:09.841364+00', '2027-01-04 13:13:09.299689+00', '44', '{"records": {"hopped": {"taken": 60}, "totals": {"taken": 60}, "tumbled": {"taken": 60}, "sessions": {"taken": 60}, "cumulated": {"taken": 60}}, "refusals": {"hopped": {"taken": 44}, "totals": {"taken": 6}, "tumbled": {"taken": 30}, "sessions": {"taken": 29}, "cumulated": {"taken": 39}}}', '{}');
INSERT INTO pgweir.offsets VALUES
('job', 'events', '<EVENTS>', '0', 'R_ilY7RORsaZb2pE00q-rw', '0', '30', '30', '2024-01-01 00:09:49.048', 'false', 'vm/11662/ca3caa80', '29', '-7632879306745321289'),
('job', 'events', '<EVENTS>', '1', 'R_ilY7RORsaZb2pE00q-rw', '0', '30', '30', '2024-01-01 00:09:39.047', 'false', 'vm/11662/ca3caa80', '29', '2126798317608531079');
INSERT INTO pgweir.result_tables VALUES
('job', 'public', 'cumulated', 'true', 'false'),
('job', 'public', 'hopped', 'true', 'false'),
('job', 'public', 'sessions', 'true', 'false'),
('job', 'public', 'totals', 'true', 'false'),
('job', 'public', 'tumbled', 'true', 'false');
INSERT INTO pgweir.schema_migrations VALUES
('13', 'false');
INSERT INTO pgweir.slices VALUES
('job', '1', '2024-01-01 00:00:00', '2024-01-01 00:00:00', '2024-01-01 00:04:00', '2', '0', '2027-01-04 13:13:09.41145+00', 'false', 'false'),
('job', '1', '2024-01-01 00:01:00', '2024-01-01 00:00:00', '2024-01-01 00:04:00', '3', '0', '2027-01-04 13:13:09.812887+00', 'false', 'true'),
('job', '1', '2024-01-01 00:02:00', '2024-01-01 00:00:00', '2024-01-01 00:04:00', '3', '0', '2027-01-04 13:13:09.812887+00', 'false', 'true'),
('job', '1', '2024-01-01 00:03:00', '2024-01-01 00:00:00', '2024-01-01 00:04:00', '3', '0', '2027-01-04 13:13:09.812887+00', 'false', 'true'),
('job', '1', '2024-01-01 00:04:00', '2024-01-01 00:04:00', '2024-01-01 00:08:00', '3', '0', '2027-01-04 13:13:09.812887+00', 'false', 'true'),
('job', '1', '2024-01-01 00:05:00', '2024-01-01 00:04:00', '2024-01-01 00:08:00', '3', '0', '2027-01-04 13:13:09.41145+00', 'false', 'false'),
('job', '1', '2024-01-01 00:06:00', '2024-01-01 00:04:00', '2024-01-01 00:08:00', '2', '0', '2027-01-04 13:13:09.812887+00', 'false', 'true'),
('job', '1', '2024-01-01 00:07:00', '2024-01-01 00:04:00', '2024-01-01 00:08:00', '3', '0', '2027-01-04 13:13:09.812887+00', 'false', 'true'),
('job', '1', '2024-01-01 00:08:00', '2024-01-01 00:08:00', '2024-01-01 00:12:00', '2', '0', '2027-01-04 13:13:09.812887+00', 'false', 'true'),
('job', '1', '2024-01-01 00:09:00', '2024-01-01 00:08:00', '2024-01-01 00:12:00', '3', '0', '2027-01-04 13:13:09.812887+00', 'false', 'false'),
('job', '2', '2024-01-01 00:00:00', '2023-12-31 23:58:00', '2024-01-01 00:03:00', '2', '0', '2027-01-04 13:13:09.41145+00', 'false', 'false'),
('job', '2', '2024-01-01 00:01:00', '2023-12-31 23:59:00', '2024-01-01 00:04:00', '3', '0', '2027-01-04 13:13:09.812887+00', 'false', 'true'),
('job', '2', '2024-01-01 00:02:00', '2024-01-01 00:00:00', '2024-01-01 00:05:00', '3', '0', '2027-01-04 13:13:09.812887+00', 'false', 'true'),
('job', '2', '2024-01-01 00:03:00', '2024-01-01 00:01:00', '2024-01-01 00:06:00', '3', '0', '2027-01-04 13:13:09.812887+00', 'false', 'true'),
('job', '2', '2024-01-01 00:04:00', '2024-01-01 00:02:00', '2024-01-01 00:07:00', '3', '0', '2027-01-04 13:13:09.812887+00', 'false', 'true'),
('job', '2', '2024-01-01 00:05:00', '2024-01-01 00:03:00', '2024-01-01 00:08:00', '3', '0', '2027-01-04 13:13:09.41145+00', 'false', 'false'),
('job', '2', '2024-01-01 00:06:00', '2024-01-01 00:04:00', '2024-01-01 00:09:00', '2', '0', '2027-01-04 13:13:09.812887+00', 'false', 'true'),
('job', '2', '2024-01-01 00:07:00', '2024-01-01 00:05:00', '2024-01-01 00:10:00', '3', '0', '2027-01-04 13:13:09.812887+00', 'false', 'true'),
('job', '2', '2024-01-01 00:08:00', '2024-01-01 00:06:00', '2024-01-01 00:11:00', '2', '0', '2027-01-04 13:13:09.812887+00', 'false', 'true'),
('job', '2', '2024-01-01 00:09:00', '2024-01-01 00:07:00', '2024-01-01 00:12:00', '3', '0', '2027-01-04 13:13:09.812887+00', 'false', 'false'),
('job', '3', '2024-01-01 00:00:30', '2023-12-31 23:59:30.001', '2024-01-01 00:01:00', '1', '0', '2027-01-04 13:13:09.41145+00', 'false', 'false'),
('job', '3', '2024-01-01 00:01:00', '2024-01-01 00:00:09.004', '2024-01-01 00:01:30', '1', '0', '2027-01-04 13:13:09.41145+00', 'false', 'false'),
('job', '3', '2024-01-01 00:01:30', '2024-01-01 00:00:46.007', '2024-01-01 00:02:00', '1', '0', '2027-01-04 13:13:09.41145+00', 'false', 'false'),
('job', '3', '2024-01-01 00:02:00', '2023-12-31 23:59:47.002', '2024-01-01 00:02:30', '1', '0', '2027-01-04 13:13:09.812887+00', 'false', 'true'),
('job', '3', '2024-01-01 00:03:00', '2024-01-01 00:01:16.009', '2024-01-01 00:03:30', '1', '0', '2027-01-04 13:13:09.41145+00', 'false', 'false'),
('job', '3', '2024-01-01 00:03:30', '2024-01-01 00:02:13.06', '2024-01-01 00:04:00', '2', '0', '2027-01-04 13:13:09.812887+00', 'false', 'true'),
('job', '3', '2024-01-01 00:04:00', '2024-01-01 00:01:54.012', '2024-01-01 00:04:30', '1', '0', '2027-01-04 13:13:09.812887+00', 'false', 'true'),
('job', '3', '2024-01-01 00:05:00', '2024-01-01 00:03:28.02', '2024-01-01 00:05:30', '2', '0', '2027-01-04 13:13:09.812887+00', 'false', 'true'),
('job', '3', '2024-01-01 00:05:30', '2024-01-01 00:04:25.024', '2024-01-01 00:06:00', '1', '0', '2027-01-04 13:13:09.41145+00', 'false', 'false'),
('job', '3', '2024-01-01 00:06:00', '2024-01-01 00:04:34.025', '2024-01-01 00:06:30', '2', '0', '2027-01-04 13:13:09.41145+00', 'false', 'false'),
('job', '3', '2024-01-01 00:06:30', '2024-01-01 00:05:37.03', '2024-01-01 00:07:00', '1', '0', '2027-01-04 13:13:09.41145+00', 'false', 'false'),
('job', '3', '2024-01-01 00:07:00', '2024-01-01 00:05:48.031', '2024-01-01 00:07:30', '1', '0', '2027-01-04 13:13:09.812887+00', 'false', 'true'),
('job', '3', '2024-01-01 00:07:30', '2024-01-01 00:06:39.035', '2024-01-01 00:08:00', '1', '0', '2027-01-04 13:13:09.41145+00', 'false', 'false'),
('job', '3', '2024-01-01 00:08:00', '2024-01-01 00:06:55.036', '2024-01-01 00:08:30', '2', '0', '2027-01-04 13:13:09.812887+00', 'false', 'true'),
('job', '3', '2024-01-01 00:08:30', '2024-01-01 00:06:13.033', '2024-01-01 00:09:00', '1', '0', '2027-01-04 13:13:09.812887+00', 'false', 'true'),
('job', '3', '2024-01-01 00:09:00', '2024-01-01 00:07:45.04', '2024-01-01 00:09:30', '1', '0', '2027-01-04 13:13:09.812887+00', 'false', 'true'),
('job', '3', '2024-01-01 00:09:30', '2024-01-01 00:08:36.044', '2024-01-01 00:10:00', '1', '0', '2027-01-04 13:13:09.812887+00', 'false', 'false'),
('job', '3', '2024-01-01 00:10:00', '2024-01-01 00:08:42.045', '2024-01-01 00:10:30', '3', '0', '2027-01-04 13:13:09.812887+00', 'false', 'false'),
('job', '4', '-infinity', '-infinity', 'infinity', '3', '0', '2027-01-04 13:13:09.812887+00', 'false', 'false'),
('job', '5', '2024-01-01 00:00:00', '2024-01-01 00:00:00', '2024-01-01 00:01:00', '2', '0', '2027-01-04 13:13:09.41145+00', 'false', 'false'),
('job', '5', '2024-01-01 00:01:00', '2024-01-01 00:01:00', '2024-01-01 00:02:00', '3', '0', '2027-01-04 13:13:09.812887+00', 'false', 'true'),
('job', '5', '2024-01-01 00:02:00', '2024-01-01 00:02:00', '2024-01-01 00:03:00', '3', '0', '2027-01-04 13:13:09.812887+00', 'false', 'true'),
('job', '5', '2024-01-01 00:03:00', '2024-01-01 00:03:00', '2024-01-01 00:04:00', '3', '0', '2027-01-04 13:13:09.812887+00', 'false', 'true'),
('job', '5', '2024-01-01 00:04:00', '2024-01-01 00:04:00', '2024-01-01 00:05:00', '3', '0', '2027-01-04 13:13:09.812887+00', 'false', 'true'),
('job', '5', '2024-01-01 00:05:00', '2024-01-01 00:05:00', '2024-01-01 00:06:00', '3', '0', '2027-01-04 13:13:09.41145+00', 'false', 'false'),
('job', '5', '2024-01-01 00:06:00', '2024-01-01 00:06:00', '2024-01-01 00:07:00', '2', '0', '2027-01-04 13:13:09.812887+00', 'false', 'true'),
('job', '5', '2024-01-01 00:07:00', '2024-01-01 00:07:00', '2024-01-01 00:08:00', '3', '0', '2027-01-04 13:13:09.812887+00', 'false', 'true'),
('job', '5', '2024-01-01 00:08:00', '2024-01-01 00:08:00', '2024-01-01 00:09:00', '2', '0', '2027-01-04 13:13:09.812887+00', 'false', 'true'),
('job', '5', '2024-01-01 00:09:00', '2024-01-01 00:09:00', '2024-01-01 00:10:00', '3', '0', '2027-01-04 13:13:09.812887+00', 'false', 'false');
INSERT INTO pgweir.sources VALUES
('job', 'events', '00:00:05', '{id,k,v,price,visitor,ts}', '{}', '{127.0.0.1:29192}', 'earliest-offset');
INSERT INTO pgweir.stages VALUES
('job', '1', 'cumulated', '{events}', 'job_q1_state', 'job_q1_open', 'CUMULATE', '00:04:00', '00:01:00', '00:00:00', 'false', 'false', '2024-01-01 00:09:39.047', '2024-01-01 00:09:00', '2024-01-01 00:12:00', '00:00:00', '{}', '0', 'false', 'false'),
('job', '2', 'hopped', '{events}', 'job_q2_state', 'job_q2_open', 'HOP', '00:03:00', '00:01:00', '00:00:00', 'false', 'false', '2024-01-01 00:09:39.047', '2024-01-01 00:09:00', '2024-01-01 00:12:00', '00:00:00', '{}', '0', 'false', 'false'),
('job', '3', 'sessions', '{events}', 'job_q3_state', 'job_q3_open', 'SESSION', '00:00:30', '00:00:00', '00:00:00', 'false', 'false', '2024-01-01 00:09:39.047', '2024-01-01 00:09:39.048', '2024-01-01 00:10:24.048', '00:02:06.008', '{}', '0', 'false', 'false'),
('job', '4', 'totals', '{events}', 'job_q4_state', 'job_q4_open', 'no window', '00:00:00', '00:00:00', '00:00:00', 'false', 'true', NULL, 'infinity', 'infinity', '00:00:00', '{}', '0', 'false', 'false'),
('job', '5', 'tumbled', '{events}', 'job_q5_state', 'job_q5_open', 'TUMBLE', '00:01:00', '00:00:00', '00:00:00', 'false', 'false', '2024-01-01 00:09:39.047', '2024-01-01 00:09:00', '2024-01-01 00:10:00', '00:00:00', '{}', '0', 'false', 'false');

CREATE TABLE public.cumulated (window_end timestamp without time zone NOT NULL, k text NOT NULL, n bigint, total numeric(20,2), least_v integer, last_name text, first_id integer, last_id integer, PRIMARY KEY (window_end, k));
INSERT INTO public.cumulated VALUES
('2024-01-01 00:01:00', 'b', '2', '141.16', '3', 'user 4', '1', '4'),
('2024-01-01 00:01:00', 'ü', '3', '115.00', '1', 'user 4', '2', '5'),
('2024-01-01 00:02:00', 'a', '1', '10.55', '8', 'user 3', '9', '9'),
('2024-01-01 00:02:00', 'b', '3', '141.22', '3', 'user 4', '1', '7'),
('2024-01-01 00:02:00', 'ü', '7', '177.05', '1', 'user 4', '2', '10'),
('2024-01-01 00:03:00', 'a', '3', '121.84', '3', 'user 4', '9', '13'),
('2024-01-01 00:03:00', 'b', '4', '139.21', '2', 'user 4', '1', '60'),
('2024-01-01 00:03:00', 'ü', '10', '260.31', '1', 'user 4', '2', '15'),
('2024-01-01 00:04:00', 'a', '4', '186.93', '3', 'user 4', '9', '58'),
('2024-01-01 00:04:00', 'b', '6', '185.19', '2', 'user 4', '1', '20'),
('2024-01-01 00:04:00', 'ü', '15', '324.07', '1', 'user 4', '2', '19'),
('2024-01-01 00:05:00', 'a', '1', '10.95', '5', 'user 2', '24', '24'),
('2024-01-01 00:05:00', 'b', '2', '25.99', '5', 'user 4', '22', '23'),
('2024-01-01 00:05:00', 'ü', '2', '5.04', '8', 'user 4', '21', '56'),
('2024-01-01 00:06:00', 'a', '2', '68.12', '5', 'user 2', '24', '26'),
('2024-01-01 00:06:00', 'b', '3', '43.28', '5', 'user 4', '22', '28'),
('2024-01-01 00:06:00', 'ü', '5', '146.12', '1', 'user 4', '21', '29'),
('2024-01-01 00:07:00', 'a', '5', '183.46', '1', 'user 4', '24', '34'),
('2024-01-01 00:07:00', 'b', '6', '153.76', '5', 'user 4', '22', '32'),
('2024-01-01 00:07:00', 'ü', '5', '146.12', '1', 'user 4', '21', '29'),
('2024-01-01 00:08:00', 'a', '9', '362.04', '1', 'user 4', '24', '39'),
('2024-01-01 00:08:00', 'b', '7', '232.35', '5', 'user 4', '22', '55'),
('2024-01-01 00:08:00', 'ü', '7', '169.58', '1', 'user 4', '21', '38'),
('2024-01-01 00:09:00', 'a', '1', '14.36', '5', 'user 2', '52', '52'),
('2024-01-01 00:09:00', 'ü', '5', '174.86', '3', 'user 4', '40', '43');

CREATE TABLE public.hopped (window_start timestamp without time zone NOT NULL, k text NOT NULL, n bigint, total numeric(20,2), least_v integer, last_name text, first_id integer, last_id integer, PRIMARY KEY (window_start, k));
INSERT INTO public.hopped VALUES
('2023-12-31 23:58:00', 'b', '2', '141.16', '3', 'user 4', '1', '4'),
('2023-12-31 23:58:00', 'ü', '3', '115.00', '1', 'user 4', '2', '5'),
('2023-12-31 23:59:00', 'a', '1', '10.55', '8', 'user 3', '9', '9'),
('2023-12-31 23:59:00', 'b', '3', '141.22', '3', 'user 4', '1', '7'),
('2023-12-31 23:59:00', 'ü', '7', '177.05', '1', 'user 4', '2', '10'),
('2024-01-01 00:00:00', 'a', '3', '121.84', '3', 'user 4', '9', '13'),
('2024-01-01 00:00:00', 'b', '4', '139.21', '2', 'user 4', '1', '60'),
('2024-01-01 00:00:00', 'ü', '10', '260.31', '1', 'user 4', '2', '15'),
('2024-01-01 00:01:00', 'a', '4', '186.93', '3', 'user 4', '9', '58'),
('2024-01-01 00:01:00', 'b', '4', '44.03', '2', 'user 4', '7', '20'),
('2024-01-01 00:01:00', 'ü', '12', '209.07', '1', 'user 4', '6', '19'),
('2024-01-01 00:02:00', 'a', '4', '187.33', '3', 'user 4', '11', '24'),
('2024-01-01 00:02:00', 'b', '5', '69.96', '2', 'user 4', '60', '23'),
('2024-01-01 00:02:00', 'ü', '10', '152.06', '3', 'user 4', '12', '56'),
('2024-01-01 00:03:00', 'a', '3', '133.21', '5', 'user 3', '58', '26'),
('2024-01-01 00:03:00', 'b', '5', '89.26', '5', 'user 4', '16', '28'),
('2024-01-01 00:03:00', 'ü', '10', '209.88', '1', 'user 4', '50', '29'),
('2024-01-01 00:04:00', 'a', '5', '183.46', '1', 'user 4', '24', '34'),
('2024-01-01 00:04:00', 'b', '6', '153.76', '5', 'user 4', '22', '32'),
('2024-01-01 00:04:00', 'ü', '5', '146.12', '1', 'user 4', '21', '29'),
('2024-01-01 00:05:00', 'a', '8', '351.09', '1', 'user 4', '26', '39'),
('2024-01-01 00:05:00', 'b', '5', '206.36', '7', 'user 3', '28', '55'),
('2024-01-01 00:05:00', 'ü', '5', '164.54', '1', 'user 4', '25', '38'),
('2024-01-01 00:06:00', 'a', '8', '308.28', '1', 'user 4', '30', '52'),
('2024-01-01 00:06:00', 'b', '4', '189.07', '7', 'user 3', '31', '55'),
('2024-01-01 00:06:00', 'ü', '7', '198.32', '1', 'user 4', '35', '43');

CREATE TABLE public.sessions (window_start timestamp without time zone NOT NULL, window_end timestamp without time zone, k text NOT NULL, n bigint, total numeric(20,2), least_v integer, last_name text, first_id integer, last_id integer, PRIMARY KEY (window_start, k));
INSERT INTO public.sessions VALUES
('2024-01-01 00:00:00.001', '2024-01-01 00:00:30.001', 'b', '1', '70.69', '7', 'user 1', '1', '1'),
('2024-01-01 00:00:17.002', '2024-01-01 00:02:23.01', 'ü', '7', '177.05', '1', 'user 4', '2', '10'),
('2024-01-01 00:00:39.004', '2024-01-01 00:01:09.004', 'b', '1', '70.47', '3', 'user 4', '4', '4'),
('2024-01-01 00:01:16.007', '2024-01-01 00:01:46.007', 'b', '1', '0.06', '3', 'user 3', '7', '7'),
('2024-01-01 00:01:46.009', '2024-01-01 00:03:04.013', 'a', '3', '121.84', '3', 'user 4', '9', '13'),
('2024-01-01 00:02:24.012', '2024-01-01 00:04:16.019', 'ü', '8', '147.02', '3', 'user 4', '12', '19'),
('2024-01-01 00:02:43.06', '2024-01-01 00:03:38.016', 'b', '2', '23.17', '2', 'user 4', '60', '16'),
('2024-01-01 00:03:14.058', '2024-01-01 00:03:44.058', 'a', '1', '65.09', '9', 'user 3', '58', '58'),
('2024-01-01 00:03:58.02', '2024-01-01 00:05:09.023', 'b', '3', '46.79', '5', 'user 4', '20', '23'),
('2024-01-01 00:04:19.021', '2024-01-01 00:05:03.056', 'ü', '2', '5.04', '8', 'user 4', '21', '56'),
('2024-01-01 00:04:55.024', '2024-01-01 00:05:48.026', 'a', '2', '68.12', '5', 'user 2', '24', '26'),
('2024-01-01 00:05:04.025', '2024-01-01 00:06:24.029', 'ü', '3', '141.08', '1', 'user 4', '25', '29'),
('2024-01-01 00:05:42.028', '2024-01-01 00:06:12.028', 'b', '1', '17.29', '11', 'user 1', '28', '28'),
('2024-01-01 00:06:07.03', '2024-01-01 00:06:37.03', 'a', '1', '51.95', '1', 'user 4', '30', '30'),
('2024-01-01 00:06:18.031', '2024-01-01 00:07:04.032', 'b', '3', '110.48', '8', 'user 3', '31', '32'),
('2024-01-01 00:06:43.033', '2024-01-01 00:08:40.052', 'a', '7', '256.33', '2', 'user 4', '33', '52'),
('2024-01-01 00:07:09.035', '2024-01-01 00:07:39.035', 'ü', '1', '-2.98', '1', 'user 4', '35', '35'),
('2024-01-01 00:07:44.038', '2024-01-01 00:08:14.038', 'ü', '1', '26.44', '9', 'user 2', '38', '38'),
('2024-01-01 00:07:45.055', '2024-01-01 00:08:15.055', 'b', '1', '78.59', '7', 'user 1', '55', '55'),
('2024-01-01 00:08:15.04', '2024-01-01 00:09:24.043', 'ü', '5', '174.86', '3', 'user 4', '40', '43'),
('2024-01-01 00:09:06.044', '2024-01-01 00:09:36.044', 'b', '1', '66.17', '8', 'user 2', '44', '44');

CREATE TABLE public.totals (k text NOT NULL, n bigint, total numeric(20,2), least_v integer, last_name text, first_id integer, last_id integer, mean integer, halves double precision, spread numeric(20,3), large bigint, PRIMARY KEY (k)) WITH (fillfactor=80);
INSERT INTO public.totals VALUES
('a', '17', '708.47', '1', 'user 4', '9', '57', '5', '42.5', '6.715', '6'),
('b', '15', '476.66', '2', 'user 4', '1', '47', '6', '46', '7.531', '8'),
('ü', '28', '662.35', '1', 'user 4', '2', '48', '5', '80.5', '11.830', '14');

CREATE TABLE public.tumbled (window_start timestamp without time zone NOT NULL, k text NOT NULL, n bigint, total numeric(20,2), least_v integer, last_name text, first_id integer, last_id integer, PRIMARY KEY (window_start, k));
INSERT INTO public.tumbled VALUES
('2024-01-01 00:00:00', 'b', '2', '141.16', '3', 'user 4', '1', '4'),
('2024-01-01 00:00:00', 'ü', '3', '115.00', '1', 'user 4', '2', '5'),
('2024-01-01 00:01:00', 'a', '1', '10.55', '8', 'user 3', '9', '9'),
('2024-01-01 00:01:00', 'b', '1', '0.06', '3', 'user 3', '7', '7'),
('2024-01-01 00:01:00', 'ü', '4', '62.05', '1', 'user 4', '6', '10'),
('2024-01-01 00:02:00', 'a', '2', '111.29', '3', 'user 4', '11', '13'),
('2024-01-01 00:02:00', 'b', '1', '-2.01', '2', 'user 0', '60', '60'),
('2024-01-01 00:02:00', 'ü', '3', '83.26', '4', 'user 4', '12', '15'),
('2024-01-01 00:03:00', 'a', '1', '65.09', '9', 'user 3', '58', '58'),
('2024-01-01 00:03:00', 'b', '2', '45.98', '5', 'user 4', '16', '20'),
('2024-01-01 00:03:00', 'ü', '5', '63.76', '3', 'user 3', '50', '19'),
('2024-01-01 00:04:00', 'a', '1', '10.95', '5', 'user 2', '24', '24'),
('2024-01-01 00:04:00', 'b', '2', '25.99', '5', 'user 4', '22', '23'),
('2024-01-01 00:04:00', 'ü', '2', '5.04', '8', 'user 4', '21', '56'),
('2024-01-01 00:05:00', 'a', '1', '57.17', NULL, 'user 2', '26', '26'),
('2024-01-01 00:05:00', 'b', '1', '17.29', '11', 'user 1', '28', '28'),
('2024-01-01 00:05:00', 'ü', '3', '141.08', '1', 'user 4', '25', '29'),
('2024-01-01 00:06:00', 'a', '3', '115.34', '1', 'user 4', '30', '34'),
('2024-01-01 00:06:00', 'b', '3', '110.48', '8', 'user 3', '31', '32'),
('2024-01-01 00:07:00', 'a', '4', '178.58', '2', 'user 3', '53', '39'),
('2024-01-01 00:07:00', 'b', '1', '78.59', '7', 'user 1', '55', '55'),
('2024-01-01 00:07:00', 'ü', '2', '23.46', '1', 'user 4', '35', '38'),
('2024-01-01 00:08:00', 'a', '1', '14.36', '5', 'user 2', '52', '52'),
('2024-01-01 00:08:00', 'ü', '5', '174.86', '3', 'user 4', '40', '43');

CREATE VIEW pgweir.job_q1_open AS SELECT w.window_start, w.window_end, s.k, sum(s.row_count)::bigint AS count, (array_agg(s.a2_first_value_id ORDER BY s.a2_first_value_id_micros, s.a2_first_value_id_partition, s.a2_first_value_id_offset) FILTER (WHERE s.a2_first_value_id IS NOT NULL))[1] AS first_value_id, (array_agg(s.a3_last_value_id ORDER BY s.a3_last_value_id_micros DESC, s.a3_last_value_id_partition DESC, s.a3_last_value_id_offset DESC) FILTER (WHERE s.a3_last_value_id IS NOT NULL))[1] AS last_value_id, (array_agg(s.a4_max_visitor ORDER BY s.a4_max_visitor DESC) FILTER (WHERE s.a4_max_visitor IS NOT NULL))[1] AS max_visitor, (array_agg(s.a5_min_v ORDER BY s.a5_min_v) FILTER (WHERE s.a5_min_v IS NOT NULL))[1] AS min_v, CASE WHEN NULLIF(sum(s.a6_sum_price_n), 0::numeric) > 0::numeric THEN sum(s.a6_sum_price) ELSE NULL::numeric END AS sum_price, sum(s.row_count)::bigint AS row_count FROM pgweir.job_q1_state s, LATERAL ( SELECT date_bin('00:04:00'::interval, e.e - '00:00:00.001'::interval, '1970-01-01 00:00:00'::timestamp without time zone) AS window_start, e.e AS window_end FROM generate_series(date_bin('00:01:00'::interval, s.slice_start, '1970-01-01 00:00:00'::timestamp without time zone + '00:04:00'::interval) + '00:01:00'::interval, s.slice_start + '00:04:00'::interval, '00:01:00'::interval) e(e)) w WHERE s.slice_start > ((( SELECT COALESCE(stages.watermark, '-infinity'::timestamp without time zone) + '00:00:00.001'::interval FROM pgweir.stages WHERE stages.job = 'job'::text AND stages.number = 1)) - '00:04:00'::interval) AND w.window_start <= s.slice_start AND w.window_end > (( SELECT COALESCE(stages.watermark, '-infinity'::timestamp without time zone) + '00:00:00.001'::interval FROM pgweir.stages WHERE stages.job = 'job'::text AND stages.number = 1)) AND w.window_end >= s.first_window_end GROUP BY w.window_start, w.window_end, s.key_hash, s.k HAVING sum(s.row_count)::bigint > 0;
COMMENT ON VIEW pgweir.job_q1_open IS 'The windows of INSERT INTO cumulated that the watermark has not closed, with their aggregates so far.';

CREATE VIEW pgweir.job_q2_open AS SELECT w.window_start, w.window_end, s.k, sum(s.row_count)::bigint AS count, (array_agg(s.a2_first_value_id ORDER BY s.a2_first_value_id_micros, s.a2_first_value_id_partition, s.a2_first_value_id_offset) FILTER (WHERE s.a2_first_value_id IS NOT NULL))[1] AS first_value_id, (array_agg(s.a3_last_value_id ORDER BY s.a3_last_value_id_micros DESC, s.a3_last_value_id_partition DESC, s.a3_last_value_id_offset DESC) FILTER (WHERE s.a3_last_value_id IS NOT NULL))[1] AS last_value_id, (array_agg(s.a4_max_visitor ORDER BY s.a4_max_visitor DESC) FILTER (WHERE s.a4_max_visitor IS NOT NULL))[1] AS max_visitor, (array_agg(s.a5_min_v ORDER BY s.a5_min_v) FILTER (WHERE s.a5_min_v IS NOT NULL))[1] AS min_v, CASE WHEN NULLIF(sum(s.a6_sum_price_n), 0::numeric) > 0::numeric THEN sum(s.a6_sum_price) ELSE NULL::numeric END AS sum_price, sum(s.row_count)::bigint AS row_count FROM pgweir.job_q2_state s, LATERAL ( SELECT e.e - '00:03:00'::interval AS window_start, e.e AS window_end FROM generate_series(date_bin('00:01:00'::interval, s.slice_start, '1970-01-01 00:00:00'::timestamp without time zone + '00:03:00'::interval) + '00:01:00'::interval, s.slice_start + '00:03:00'::interval, '00:01:00'::interval) e(e)) w WHERE s.slice_start > ((( SELECT COALESCE(stages.watermark, '-infinity'::timestamp without time zone) + '00:00:00.001'::interval FROM pgweir.stages WHERE stages.job = 'job'::text AND stages.number = 2)) - '00:03:00'::interval) AND w.window_start <= s.slice_start AND w.window_end > (( SELECT COALESCE(stages.watermark, '-infinity'::timestamp without time zone) + '00:00:00.001'::interval FROM pgweir.stages WHERE stages.job = 'job'::text AND stages.number = 2)) AND w.window_end >= s.first_window_end GROUP BY w.window_start, w.window_end, s.key_hash, s.k HAVING sum(s.row_count)::bigint > 0;
COMMENT ON VIEW pgweir.job_q2_open IS 'The windows of INSERT INTO hopped that the watermark has not closed, with their aggregates so far.';

CREATE VIEW pgweir.job_q3_open AS SELECT s.window_start, s.window_end, s.k, sum(s.row_count)::bigint AS count, (array_agg(s.a2_first_value_id ORDER BY s.a2_first_value_id_micros, s.a2_first_value_id_partition, s.a2_first_value_id_offset) FILTER (WHERE s.a2_first_value_id IS NOT NULL))[1] AS first_value_id, (array_agg(s.a3_last_value_id ORDER BY s.a3_last_value_id_micros DESC, s.a3_last_value_id_partition DESC, s.a3_last_value_id_offset DESC) FILTER (WHERE s.a3_last_value_id IS NOT NULL))[1] AS last_value_id, (array_agg(s.a4_max_visitor ORDER BY s.a4_max_visitor DESC) FILTER (WHERE s.a4_max_visitor IS NOT NULL))[1] AS max_visitor, (array_agg(s.a5_min_v ORDER BY s.a5_min_v) FILTER (WHERE s.a5_min_v IS NOT NULL))[1] AS min_v, CASE WHEN NULLIF(sum(s.a6_sum_price_n), 0::numeric) > 0::numeric THEN sum(s.a6_sum_price) ELSE NULL::numeric END AS sum_price, sum(s.row_count)::bigint AS row_count FROM pgweir.job_q3_state s WHERE s.window_end > (( SELECT COALESCE(stages.watermark, '-infinity'::timestamp without time zone) + '00:00:00.001'::interval FROM pgweir.stages WHERE stages.job = 'job'::text AND stages.number = 3)) GROUP BY s.window_start, s.window_end, s.k HAVING sum(s.row_count)::bigint > 0;
COMMENT ON VIEW pgweir.job_q3_open IS 'The windows of INSERT INTO sessions that the watermark has not closed, with their aggregates so far.';

CREATE VIEW pgweir.job_q4_open AS SELECT s.k, div(sum(s.a1_avg_v), NULLIF(sum(s.a1_avg_v_n), 0::numeric)) AS avg_v, sum(s.a2_count_if_v_5)::bigint AS count_if_v_5, sum(s.row_count)::bigint AS count, (array_agg(s.a4_first_value_id ORDER BY s.a4_first_value_id_micros, s.a4_first_value_id_partition, s.a4_first_value_id_offset) FILTER (WHERE s.a4_first_value_id IS NOT NULL))[1] AS first_value_id, (array_agg(s.a5_last_value_id ORDER BY s.a5_last_value_id_micros DESC, s.a5_last_value_id_partition DESC, s.a5_last_value_id_offset DESC) FILTER (WHERE s.a5_last_value_id IS NOT NULL))[1] AS last_value_id, (array_agg(s.a6_max_visitor ORDER BY s.a6_max_visitor DESC) FILTER (WHERE s.a6_max_visitor IS NOT NULL))[1] AS max_visitor, (array_agg(s.a7_min_v ORDER BY s.a7_min_v) FILTER (WHERE s.a7_min_v IS NOT NULL))[1] AS min_v, CASE WHEN NULLIF(sum(s.a8_sum_cast_v_as_double_2_0e0_n), 0::numeric) > 0::numeric THEN sum(s.a8_sum_cast_v_as_double_2_0e0) ELSE NULL::double precision END AS sum_cast_v_as_double_2_0e0, CASE WHEN NULLIF(sum(s.a9_sum_price_n), 0::numeric) > 0::numeric THEN sum(s.a9_sum_price) ELSE NULL::numeric END AS sum_price, GREATEST(sum(s.a10_var_pop_cast_v_as_double_squares) - ((sum(s.a10_var_pop_cast_v_as_double_sum) + CASE WHEN sum(s.a10_var_pop_cast_v_as_double_sum_pos_inf) > 0::numeric THEN 'Infinity'::double precision ELSE 0::double precision END + CASE WHEN sum(s.a10_var_pop_cast_v_as_double_sum_neg_inf) > 0::numeric THEN '-Infinity'::double precision ELSE 0::double precision END) ^ 2::double precision) / NULLIF(sum(s.a10_var_pop_cast_v_as_double_n), 0::numeric)::double precision, 0::double precision) / NULLIF(GREATEST(sum(s.a10_var_pop_cast_v_as_double_n) - 0::numeric, 0::numeric), 0::numeric)::double precision AS var_pop_cast_v_as_double, sum(s.row_count)::bigint AS row_count FROM pgweir.job_q4_state s GROUP BY s.key_hash, s.k HAVING sum(s.row_count)::bigint > 0;
COMMENT ON VIEW pgweir.job_q4_open IS 'The windows of INSERT INTO totals that the watermark has not closed, with their aggregates so far.';

CREATE VIEW pgweir.job_q5_open AS SELECT w.window_start, w.window_end, s.k, sum(s.row_count)::bigint AS count, (array_agg(s.a2_first_value_id ORDER BY s.a2_first_value_id_micros, s.a2_first_value_id_partition, s.a2_first_value_id_offset) FILTER (WHERE s.a2_first_value_id IS NOT NULL))[1] AS first_value_id, (array_agg(s.a3_last_value_id ORDER BY s.a3_last_value_id_micros DESC, s.a3_last_value_id_partition DESC, s.a3_last_value_id_offset DESC) FILTER (WHERE s.a3_last_value_id IS NOT NULL))[1] AS last_value_id, (array_agg(s.a4_max_visitor ORDER BY s.a4_max_visitor DESC) FILTER (WHERE s.a4_max_visitor IS NOT NULL))[1] AS max_visitor, (array_agg(s.a5_min_v ORDER BY s.a5_min_v) FILTER (WHERE s.a5_min_v IS NOT NULL))[1] AS min_v, CASE WHEN NULLIF(sum(s.a6_sum_price_n), 0::numeric) > 0::numeric THEN sum(s.a6_sum_price) ELSE NULL::numeric END AS sum_price, sum(s.row_count)::bigint AS row_count FROM pgweir.job_q5_state s, LATERAL ( SELECT e.e - '00:01:00'::interval AS window_start, e.e AS window_end FROM generate_series(date_bin('00:01:00'::interval, s.slice_start, '1970-01-01 00:00:00'::timestamp without time zone + '00:01:00'::interval) + '00:01:00'::interval, s.slice_start + '00:01:00'::interval, '00:01:00'::interval) e(e)) w WHERE s.slice_start > ((( SELECT COALESCE(stages.watermark, '-infinity'::timestamp without time zone) + '00:00:00.001'::interval FROM pgweir.stages WHERE stages.job = 'job'::text AND stages.number = 5)) - '00:01:00'::interval) AND w.window_start <= s.slice_start AND w.window_end > (( SELECT COALESCE(stages.watermark, '-infinity'::timestamp without time zone) + '00:00:00.001'::interval FROM pgweir.stages WHERE stages.job = 'job'::text AND stages.number = 5)) GROUP BY w.window_start, w.window_end, s.key_hash, s.k HAVING sum(s.row_count)::bigint > 0;
COMMENT ON VIEW pgweir.job_q5_open IS 'The windows of INSERT INTO tumbled that the watermark has not closed, with their aggregates so far.';
