-- What the program at commit 32358c3 stored. Recorded by TestUpgrade; never edit it.

CREATE TABLE pgweir.job_q1_state (slice_start timestamp without time zone, key_hash bigint, k text COLLATE "C", row_count bigint, a2_sum_price_n bigint, a2_sum_price numeric) WITH (fillfactor=80, autovacuum_vacuum_scale_factor=0.05, autovacuum_vacuum_threshold=5000);
ALTER TABLE pgweir.job_q1_state REPLICA IDENTITY FULL;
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

CREATE TABLE pgweir.job_q2_distinct1 (slice_start timestamp without time zone, key_hash bigint, k text COLLATE "C", value_1 integer, row_count bigint) WITH (fillfactor=80, autovacuum_vacuum_scale_factor=0.05, autovacuum_vacuum_threshold=5000);
ALTER TABLE pgweir.job_q2_distinct1 REPLICA IDENTITY FULL;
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
ALTER TABLE pgweir.job_q2_state REPLICA IDENTITY FULL;
CREATE INDEX job_q2_state_slice_start_key_hash_idx ON pgweir.job_q2_state USING btree (slice_start, key_hash);
COMMENT ON TABLE pgweir.job_q2_state IS 'One row for each slice of time and key, for stage 2 of job job.';
INSERT INTO pgweir.job_q2_state VALUES
('-infinity', '1580666249', 'a', '15', '14', '78', '10', '15', '613.82'),
('-infinity', '1679792701', 'b', '12', '11', '79', '6', '12', '335.44'),
('-infinity', '1892086157', 'ü', '21', '21', '125', '10', '21', '467.39');

CREATE TABLE pgweir.job_q3_rows (key_hash bigint, pgweir_page bytea) WITH (fillfactor=80, autovacuum_vacuum_scale_factor=0.05, autovacuum_vacuum_threshold=5000);
ALTER TABLE pgweir.job_q3_rows REPLICA IDENTITY FULL;
CREATE INDEX job_q3_rows_key_hash_idx ON pgweir.job_q3_rows USING btree (key_hash);
COMMENT ON TABLE pgweir.job_q3_rows IS 'What each row of a table of changes has given to the query, by the row''s key., for stage 3 of job job.';
INSERT INTO pgweir.job_q3_rows VALUES
('1148494803703634880', E'\\x0c1a881ee91eef0add8a698d1301312d0099d6c1ff03000000f8a3b8f2e302000000b937b85e7a0d76ed03001001d0bbc0cce2f586060402c3bc019a01013324000000000000000000afbd0b6213700f8c03001001f08ff599e2f586060402c3bc01fe4d01342c0099d6c1ff03000000f8a3b8f2e30200000081a91657af30140a03000f01c0e6b5d5e5f5860604016101b81601362400000000000000000099fa11ffa5fdced903001001e09d8ebfe2f586060402c3bc01ed1701372c0099d6c1ff03000000f8a3b8f2e302000000cff920433cf6f34b03000f01b0b4cabde5f5860604016201e67a01392300000000000000000053e237bac5ebf0f803000f01d0c695e7e2f5860604016101be100231302c0099d6c1ff03000000f8a3b8f2e302000000858e577400e42c6703000f01a0dc91bbe3f5860604016101da65023132240000000000000000003578c113d03c1ead03001001c0cbb48be3f586060402c3bc01d81202313323000000000000000000cb58f01c5e99ed5c03000f0190b5f994e3f5860604016101cc4b02313424000000000000000000a139d25dd173d87003001001e095c49de3f586060402c3bc01d804023135240000000000000000002f1a38cf80114f7003001001b0a3f1aae3f586060402c3bc01dc6a02313623000000000000000000a3fd6c5798693f8203000f018096b0b5e3f5860604016201ac27023137240000000000000000008ba9c31dd9df6aeb03001001d0becbc5e3f586060402c3bc01c812023138240000000000000000009b95958cb12c52f503001001a0d5f2d3e3f586060402c3bc01bb1102313924000000000000000000d7b6357d434fb40b03001001f09acfd9e3f586060402c3bc01a86b02323023000000000000000000276cd0fcdce81cf703000f01c09688e5e3f5860604016201c0200232312400000000000000000099b49eb24f6e5aee0300100190e38bf9e3f586060402c3bc01a7060232322300000000000000000049b3c585e8fe1e6b03000f01e0b1e2ffe3f58606040162019005023233230000000000000000001d19acfeba14a96503000f01b0b6958ce4f5860604016201be230232342300000000000000000075f7d592df866a8b03000f0180d6b69be4f58606040161018e11023235240000000000000000008fe49c8150df7bc403001001d0b681a4e4f586060402c3bc01b064023236230000000000000000008f5633b4f3a767f703000f01a0c4aeb1e4f5860604016101aa5902323724000000000000000000673ad832bdbe2a6d03001001f0b6edbbe4f586060402c3bc01f61402323823000000000000000000c95f78ab8ecc225c03000f01c0bba0c8e4f5860604016201821b02323924000000000000000000bbba5f23eb9ea0bc0300100190b7d9d3e4f586060402c3bc01926302333023000000000000000000979e9756fb6a911003000f01e0bb8ce0e4f5860604016101965102333123000000000000000000d398b798cc74806503000f01b0aecbeae4f5860604016201aa27'),
('3739785386960684224', E'\\x0c1a881ee91eef0add8a698d130233322300000000000000000021a45e2010ff41cf03000f0180ceecf9e4f5860604016201f05902333323000000000000000000cd5a5b906846d33303000f01d0aeb782e5f5860604016101c0100233342300000000000000000043512d2c885c358d03000f01a0a1f68ce5f5860604016101c65202333524000000000000000000d3228140c4db41f003001001f0b79d9be5f586060402c3bc01d30402333623000000000000000000c5168bfcf7e079b503000f01c0d7beaae5f5860604016101a426023337230000000000000000002773233aa371236003000f0190c183b4e5f5860604016101dc7a02333824000000000000000000a5d174981e6ac4ea03001001e0a1cebce5f586060402c3bc01a82902333923000000000000000000dfc78fc19aed766603000f01b0a681c9e5f5860604016101b84402343024000000000000000000d101dd383323704c0300100180d896dae5f586060402c3bc01bc1e023431240000000000000000009351877b9a94895403001001d0a6ede0e5f586060402c3bc01e66a02343224000000000000000000655f8cb91724406103001001a0bd94efe5f586060402c3bc01ac2402343324000000000000000000ed5066b0f4d76f2e03001001f0e5afffe5f586060402c3bc01921c02343423000000000000000000e9e7cac1d100420a03000f01c0e1e88ae6f5860604016201b26702343523000000000000000000c3bcb2073ae315ec03000f0190a7c590e6f5860604016101f858023436230000000000000000001f574ecb9c44a1e303000f01e099849be6f5860604016101e225023437230000000000000000001723f5dc2740de3103000f01b0e687afe6f5860604016201810b0234382400000000000000000021eb1a5e57652d320300100180d0ccb8e6f586060402c3bc01cf09'),
('3739785386960684224', E'\\x0c1a881ee91eef0add8a698d130235312c0099d6c1ff03000000f8a3b8f2e3020000006914fe6e3ec7a9f903000f01f0ae9ef2e4f5860604016201b62b0235342d0099d6c1ff03000000f8a3b8f2e302000000730a17e6cfa4f91803001001e080d0c5e3f586060402c3bc01b7060235372c0099d6c1ff03000000f8a3b8f2e302000000714bf9f34618e49b03000f01d0f98eaee6f58606040161018a640236302c0099d6c1ff03000000f8a3b8f2e3020000006daca9e61091560903000f01c0e4c99de3f58606040162019103');

CREATE TABLE pgweir.job_q4_rows (key_hash bigint, pgweir_page bytea) WITH (fillfactor=80, autovacuum_vacuum_scale_factor=0.05, autovacuum_vacuum_threshold=5000);
ALTER TABLE pgweir.job_q4_rows REPLICA IDENTITY FULL;
CREATE INDEX job_q4_rows_key_hash_idx ON pgweir.job_q4_rows USING btree (key_hash);
COMMENT ON TABLE pgweir.job_q4_rows IS 'What each row of a table of changes has given to the query, by the row''s key., for stage 4 of job job.';
INSERT INTO pgweir.job_q4_rows VALUES
('1148494803703634880', E'\\x101a881ee91eef0add8a698d13c847eb650131270099d6c1ff03000000f8a3b8f2e302000000b937b85e7a0d76ed03000a000402c3bc019a01010e01331e000000000000000000afbd0b6213700f8c03000a000402c3bc01fe4d01020134260099d6c1ff03000000f8a3b8f2e30200000081a91657af30140a0300090004016101b816010a01361e00000000000000000099fa11ffa5fdced903000a000402c3bc01ed1701020137260099d6c1ff03000000f8a3b8f2e302000000cff920433cf6f34b0300090004016201e67a010e01391d00000000000000000053e237bac5ebf0f80300090004016101be100110023130260099d6c1ff03000000f8a3b8f2e302000000858e577400e42c670300090004016101da6501120231321e0000000000000000003578c113d03c1ead03000a000402c3bc01d81201140231331d000000000000000000cb58f01c5e99ed5c0300090004016101cc4b01060231341e000000000000000000a139d25dd173d87003000a000402c3bc01d80401080231351e0000000000000000002f1a38cf80114f7003000a000402c3bc01dc6a01100231361d000000000000000000a3fd6c5798693f820300090004016201ac27010a0231371e0000000000000000008ba9c31dd9df6aeb03000a000402c3bc01c81201060231381e0000000000000000009b95958cb12c52f503000a000402c3bc01bb1101120231391e000000000000000000d7b6357d434fb40b03000a000402c3bc01a86b01120232301d000000000000000000276cd0fcdce81cf70300090004016201c020010a0232311e00000000000000000099b49eb24f6e5aee03000a000402c3bc01a70601100232321c00000000000000000049b3c585e8fe1e6b03000800040162019005000232331d0000000000000000001d19acfeba14a9650300090004016201be23010a0232341d00000000000000000075f7d592df866a8b03000900040161018e11010a0232351e0000000000000000008fe49c8150df7bc403000a000402c3bc01b06401020232361c0000000000000000008f5633b4f3a767f70300080004016101aa59000232371e000000000000000000673ad832bdbe2a6d03000a000402c3bc01f614010a0232381d000000000000000000c95f78ab8ecc225c0300090004016201821b01160232391e000000000000000000bbba5f23eb9ea0bc03000a000402c3bc01926301100233301d000000000000000000979e9756fb6a91100300090004016101965101020233311d000000000000000000d398b798cc7480650300090004016201aa270110'),
('3739785386960684224', E'\\x101a881ee91eef0add8a698d13c847eb650233321d00000000000000000021a45e2010ff41cf0300090004016201f05901120233331d000000000000000000cd5a5b906846d3330300090004016101c01001040233341d00000000000000000043512d2c885c358d0300090004016101c65201080233351e000000000000000000d3228140c4db41f003000a000402c3bc01d30401020233361d000000000000000000c5168bfcf7e079b50300090004016101a426010e0233371d0000000000000000002773233aa37123600300090004016101dc7a01160233381e000000000000000000a5d174981e6ac4ea03000a000402c3bc01a82901120233391d000000000000000000dfc78fc19aed76660300090004016101b844010a0234301e000000000000000000d101dd383323704c03000a000402c3bc01bc1e01060234311e0000000000000000009351877b9a94895403000a000402c3bc01e66a01060234321e000000000000000000655f8cb91724406103000a000402c3bc01ac2401120234331e000000000000000000ed5066b0f4d76f2e03000a000402c3bc01921c01160234341d000000000000000000e9e7cac1d100420a0300090004016201b26701100234351d000000000000000000c3bcb2073ae315ec0300090004016101f858010e0234361d0000000000000000001f574ecb9c44a1e30300090004016101e225010c0234371d0000000000000000001723f5dc2740de310300090004016201810b01160234381e00000000000000000021eb1a5e57652d3203000a000402c3bc01cf09010c'),
('3739785386960684224', E'\\x101a881ee91eef0add8a698d13c847eb65023531260099d6c1ff03000000f8a3b8f2e3020000006914fe6e3ec7a9f90300090004016201b62b0110023534270099d6c1ff03000000f8a3b8f2e302000000730a17e6cfa4f91803000a000402c3bc01b7060112023537260099d6c1ff03000000f8a3b8f2e302000000714bf9f34618e49b03000900040161018a64010a023630260099d6c1ff03000000f8a3b8f2e3020000006daca9e610915609030009000401620191030104');

CREATE TABLE pgweir.job_q5_claims (key_hash bigint, pgweir_page bytea) WITH (fillfactor=80, autovacuum_vacuum_scale_factor=0.05, autovacuum_vacuum_threshold=5000);
ALTER TABLE pgweir.job_q5_claims REPLICA IDENTITY FULL;
CREATE INDEX job_q5_claims_key_hash_idx ON pgweir.job_q5_claims USING btree (key_hash);
COMMENT ON TABLE pgweir.job_q5_claims IS 'The rows that claim each key of the result. The last of a key is in the result., for stage 5 of job job.';
INSERT INTO pgweir.job_q5_claims VALUES
('1148494803703634880', E'\\x0cd4bfc256577f411fe685bff2013126000000000000000000d46405367612b4b70285808080d0f29bb0b8010901020402c3bc019a01013325000000000000000000a42c16f52a7c16260283808080a0e3a089360901060402c3bc01fe4d013425000000000000000000896ba42c321439910286808080d0f29bb0b80108010804016101b816013625000000000000000000f77c5a6468bd2e120286808080a0e3a0893609010c0402c3bc01ed17013725000000000000000000b77a0da0b6524a180287808080d0f29bb0b80108010e04016201e67a0139240000000000000000009a02ee413eed351d0289808080a0e3a0893608011204016101be1002313025000000000000000000177fb0a30e55484b0288808080d0f29bb0b80108011404016101da6502313225000000000000000000a2abe7db9af46054028c808080a0e3a089360901180402c3bc01d81202313324000000000000000000ac9b3560604ce822028d808080a0e3a0893608011a04016101cc4b023134250000000000000000002ae672a08316eb9d028e808080a0e3a0893609011c0402c3bc01d804023135250000000000000000001c42e458ee7672ee028f808080a0e3a0893609011e0402c3bc01dc6a023136240000000000000000000235afb2952ac8ad0290808080a0e3a0893608012004016201ac270231372500000000000000000060122393a10da93e0291808080a0e3a089360901220402c3bc01c812023138250000000000000000005a2203fdae4d5afd0292808080a0e3a089360901240402c3bc01bb1102313925000000000000000000a77edca32b216bfb0293808080a0e3a089360901260402c3bc01a86b0232302400000000000000000080e677b5bcd3a6ff0294808080a0e3a0893608012804016201c020023231250000000000000000006fc6479945ef7f530295808080a0e3a0893609012a0402c3bc01a70602323224000000000000000000345f77a9b898261a0296808080a0e3a0893608012c04016201900502323324000000000000000000520e23f1ad7211510297808080a0e3a0893608012e04016201be23023234240000000000000000009640e49b362da8190298808080a0e3a08936080130040161018e1102323525000000000000000000e607b33702437da70299808080a0e3a089360901320402c3bc01b064023236240000000000000000006434db97cfe34b7d029a808080a0e3a0893608013404016101aa5902323725000000000000000000a904701d39327af5029b808080a0e3a089360901360402c3bc01f6140232382400000000000000000091081f47de98f4a9029c808080a0e3a0893608013804016201821b02323925000000000000000000a2e4c50332253d12029d808080a0e3a0893609013a0402c3bc01926302333024000000000000000000a72da9925e5658e0029e808080a0e3a0893608013c04016101965102333124000000000000000000579e8bb372fe24a2029f808080a0e3a0893608013e04016201aa27'),
('3739785386960684224', E'\\x0cd4bfc256577f411fe685bff202333224000000000000000000092c1f2e8fce62bb02a0808080a0e3a0893608014004016201f0590233332400000000000000000077e71c4192575e4902a1808080a0e3a0893608014204016101c01002333424000000000000000000ed6335a92c528d5e02a2808080a0e3a0893608014404016101c65202333525000000000000000000d68b874c6ef5107402a3808080a0e3a089360901460402c3bc01d30402333624000000000000000000caea3374dd94f91402a4808080a0e3a0893608014804016101a42602333724000000000000000000d9d8afad5ce0e8f802a5808080a0e3a0893608014a04016101dc7a02333825000000000000000000d6fd0b340d7dce3d02a6808080a0e3a0893609014c0402c3bc01a82902333924000000000000000000531b8aa6dfb94f3702a7808080a0e3a0893608014e04016101b844023430250000000000000000008cc0ad0ee2e66e6d02a8808080a0e3a089360901500402c3bc01bc1e02343125000000000000000000b91891e6474dc67802a9808080a0e3a089360901520402c3bc01e66a02343225000000000000000000b942d776d0f5e66d02aa808080a0e3a089360901540402c3bc01ac2402343325000000000000000000782958e0aab2906002ab808080a0e3a089360901560402c3bc01921c0234342400000000000000000086b1022af213ee7f02ac808080a0e3a0893608015804016201b2670234352400000000000000000002140d57dc1768fd02ad808080a0e3a0893608015a04016101f85802343624000000000000000000dee54e95613fae9302ae808080a0e3a0893608015c04016101e2250234372400000000000000000062760114c40ad6f902af808080a0e3a0893608015e04016201810b02343825000000000000000000463c5ea4a0a0b86402b0808080a0e3a089360901600402c3bc01cf09'),
('3739785386960684224', E'\\x0cd4bfc256577f411fe685bff2023531250000000000000000009f5a7746dcb294bc0281808080d0f29bb0b80108016604016201b62b023534260000000000000000009fee038719ab7c6c0282808080d0f29bb0b80109016c0402c3bc01b70602353725000000000000000000410354dcd998f8bb0283808080d0f29bb0b801080172040161018a64023630250000000000000000008b74aaa7ee3228ef0284808080d0f29bb0b801080178040162019103');

CREATE TABLE pgweir.job_q5_rows (key_hash bigint, pgweir_page bytea) WITH (fillfactor=80, autovacuum_vacuum_scale_factor=0.05, autovacuum_vacuum_threshold=5000);
ALTER TABLE pgweir.job_q5_rows REPLICA IDENTITY FULL;
CREATE INDEX job_q5_rows_key_hash_idx ON pgweir.job_q5_rows USING btree (key_hash);
COMMENT ON TABLE pgweir.job_q5_rows IS 'What each row of a table of changes has given to the query, by the row''s key., for stage 5 of job job.';
INSERT INTO pgweir.job_q5_rows VALUES
('1148494803703634880', E'\\x0cd4bfc256577f411fe685bff20131260099d6c1ff03000000f8a3b8f2e302000000b937b85e7a0d76ed03000901020402c3bc019a0101331d000000000000000000afbd0b6213700f8c03000901060402c3bc01fe4d0134250099d6c1ff03000000f8a3b8f2e30200000081a91657af30140a030008010804016101b81601361d00000000000000000099fa11ffa5fdced9030009010c0402c3bc01ed170137250099d6c1ff03000000f8a3b8f2e302000000cff920433cf6f34b030008010e04016201e67a01391c00000000000000000053e237bac5ebf0f8030008011204016101be10023130250099d6c1ff03000000f8a3b8f2e302000000858e577400e42c67030008011404016101da650231321d0000000000000000003578c113d03c1ead03000901180402c3bc01d8120231331c000000000000000000cb58f01c5e99ed5c030008011a04016101cc4b0231341d000000000000000000a139d25dd173d870030009011c0402c3bc01d8040231351d0000000000000000002f1a38cf80114f70030009011e0402c3bc01dc6a0231361c000000000000000000a3fd6c5798693f82030008012004016201ac270231371d0000000000000000008ba9c31dd9df6aeb03000901220402c3bc01c8120231381d0000000000000000009b95958cb12c52f503000901240402c3bc01bb110231391d000000000000000000d7b6357d434fb40b03000901260402c3bc01a86b0232301c000000000000000000276cd0fcdce81cf7030008012804016201c0200232311d00000000000000000099b49eb24f6e5aee030009012a0402c3bc01a7060232321c00000000000000000049b3c585e8fe1e6b030008012c0401620190050232331c0000000000000000001d19acfeba14a965030008012e04016201be230232341c00000000000000000075f7d592df866a8b0300080130040161018e110232351d0000000000000000008fe49c8150df7bc403000901320402c3bc01b0640232361c0000000000000000008f5633b4f3a767f7030008013404016101aa590232371d000000000000000000673ad832bdbe2a6d03000901360402c3bc01f6140232381c000000000000000000c95f78ab8ecc225c030008013804016201821b0232391d000000000000000000bbba5f23eb9ea0bc030009013a0402c3bc0192630233301c000000000000000000979e9756fb6a9110030008013c0401610196510233311c000000000000000000d398b798cc748065030008013e04016201aa27'),
('3739785386960684224', E'\\x0cd4bfc256577f411fe685bff20233321c00000000000000000021a45e2010ff41cf030008014004016201f0590233331c000000000000000000cd5a5b906846d333030008014204016101c0100233341c00000000000000000043512d2c885c358d030008014404016101c6520233351d000000000000000000d3228140c4db41f003000901460402c3bc01d3040233361c000000000000000000c5168bfcf7e079b5030008014804016101a4260233371c0000000000000000002773233aa3712360030008014a04016101dc7a0233381d000000000000000000a5d174981e6ac4ea030009014c0402c3bc01a8290233391c000000000000000000dfc78fc19aed7666030008014e04016101b8440234301d000000000000000000d101dd383323704c03000901500402c3bc01bc1e0234311d0000000000000000009351877b9a94895403000901520402c3bc01e66a0234321d000000000000000000655f8cb91724406103000901540402c3bc01ac240234331d000000000000000000ed5066b0f4d76f2e03000901560402c3bc01921c0234341c000000000000000000e9e7cac1d100420a030008015804016201b2670234351c000000000000000000c3bcb2073ae315ec030008015a04016101f8580234361c0000000000000000001f574ecb9c44a1e3030008015c04016101e2250234371c0000000000000000001723f5dc2740de31030008015e04016201810b0234381d00000000000000000021eb1a5e57652d3203000901600402c3bc01cf09'),
('3739785386960684224', E'\\x0cd4bfc256577f411fe685bff2023531250099d6c1ff03000000f8a3b8f2e3020000006914fe6e3ec7a9f9030008016604016201b62b023534260099d6c1ff03000000f8a3b8f2e302000000730a17e6cfa4f918030009016c0402c3bc01b706023537250099d6c1ff03000000f8a3b8f2e302000000714bf9f34618e49b0300080172040161018a64023630250099d6c1ff03000000f8a3b8f2e3020000006daca9e6109156090300080178040162019103');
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
', '{"after": ["minutes from stage 1: n BIGINT = count", "minutes from stage 1: total DECIMAL(20, 2) = ASSIGN(sum_price AS DECIMAL(20, 2))", "stage 1: rows appear when their window closes", "stage 2: rows appear as they change", "totals from stage 2: kinds BIGINT = count_distinct_v", "totals from stage 2: mean INT = avg_v", "totals from stage 2: n BIGINT = count", "totals from stage 2: total DECIMAL(20, 2) = ASSIGN(sum_price AS DECIMAL(20, 2))"], "before": ["mirror from orders: k STRING = k", "mirror from orders: price DECIMAL(10, 2) = price", "orders: column id INT", "orders: column k STRING", "orders: column price DECIMAL(10, 2)", "orders: column ts TIMESTAMP(3)", "orders: column v INT", "orders: event time ts = ts", "orders: format debezium-json", "orders: watermark delay 5 s"], "version": 2, "identity": ["minutes from stage 1", "minutes from stage 1: k STRING = k", "minutes from stage 1: window_start TIMESTAMP(3) = window_start", "minutes writes table minutes with key k, window_start", "mirror from orders", "mirror from orders: id INT = id", "mirror writes table mirror with key id", "orders reads the changes of table public.orders", "stage 1 from orders", "stage 1 from orders: key k STRING = k", "stage 1 from orders: time TIMESTAMP(3) = ts", "stage 1 from orders: value price DECIMAL(10, 2) = price", "stage 1: TUMBLE of 1 min, with updates and deletes", "stage 1: count = COUNT(*)", "stage 1: sum_price = SUM(price)", "stage 2 from orders", "stage 2 from orders: key k STRING = k", "stage 2 from orders: value price DECIMAL(10, 2) = price", "stage 2 from orders: value v INT = v", "stage 2: avg_v = AVG(v)", "stage 2: count = COUNT(*)", "stage 2: count_distinct_v = COUNT(DISTINCT v)", "stage 2: no window, with updates and deletes", "stage 2: sum_price = SUM(price)", "time zone UTC", "totals from stage 2", "totals from stage 2: k STRING = k", "totals writes table totals with key k"]}', '1', 'UTC', '00:00:10', 'true', 'false', '2024-01-01 00:09:49.048', '60', '180', '0', '0', '0', '86', '9', '11.55', NULL, NULL, '2027-01-04 13:13:11.064666+00', '2027-01-04 13:13:10.53646+00', '7', '{"records": {"mirror": {"taken": 60}, "totals": {"taken": 60}, "minutes": {"taken": 60}}, "refusals": {"mirror": {"taken": 56}, "totals": {"taken": 6}, "minutes": {"taken": 33}}}', '{}');
INSERT INTO pgweir.offsets VALUES
('job', 'orders', 'public.orders', '0', '', '0', '95534593656', '95534596136', '2024-01-01 00:09:49.048', 'false', 'vm/11725/468498e6', '0', '0');
INSERT INTO pgweir.replication_slots VALUES
('job', '<UUID>', 'source public.orders', 'pgweir_<UUID_HEX>_10fa859f2a5b5334', '7726925686377321191', 'postgres://postgres@127.0.0.1:25432/<DATABASE>', '<DATABASE>', 'true', '{"k": {"type": "text", "number": 2, "type_oid": 25, "altered_by": "161931"}, "v": {"type": "integer", "number": 3, "type_oid": 23, "altered_by": "161931"}, "id": {"type": "integer", "number": 1, "type_oid": 23, "altered_by": "161931"}, "ts": {"type": "timestamp without time zone", "number": 5, "type_oid": 1114, "altered_by": "161931"}, "price": {"type": "numeric(10,2)", "number": 4, "type_oid": 1700, "altered_by": "161931"}}', '{}', NULL, '164253', NULL, NULL, NULL, '95534544480', '0', '{id}', '{"164253": 164253}', '164851/164852', '{}');
INSERT INTO pgweir.result_tables VALUES
('job', 'public', 'minutes', 'true', 'false'),
('job', 'public', 'mirror', 'true', 'false'),
('job', 'public', 'totals', 'true', 'false');
INSERT INTO pgweir.schema_migrations VALUES
('13', 'false');
INSERT INTO pgweir.slices VALUES
('job', '1', '2024-01-01 00:00:00', '2024-01-01 00:00:00', '2024-01-01 00:01:00', '1', '0', '2027-01-04 13:13:11.027294+00', 'false', 'true'),
('job', '1', '2024-01-01 00:01:00', '2024-01-01 00:01:00', '2024-01-01 00:02:00', '2', '0', '2027-01-04 13:13:11.027294+00', 'false', 'true'),
('job', '1', '2024-01-01 00:02:00', '2024-01-01 00:02:00', '2024-01-01 00:03:00', '3', '0', '2027-01-04 13:13:11.027294+00', 'false', 'true'),
('job', '1', '2024-01-01 00:03:00', '2024-01-01 00:03:00', '2024-01-01 00:04:00', '3', '0', '2027-01-04 13:13:11.027294+00', 'false', 'true'),
('job', '1', '2024-01-01 00:04:00', '2024-01-01 00:04:00', '2024-01-01 00:05:00', '3', '0', '2027-01-04 13:13:10.806365+00', 'false', 'false'),
('job', '1', '2024-01-01 00:05:00', '2024-01-01 00:05:00', '2024-01-01 00:06:00', '3', '0', '2027-01-04 13:13:10.806365+00', 'false', 'false'),
('job', '1', '2024-01-01 00:06:00', '2024-01-01 00:06:00', '2024-01-01 00:07:00', '2', '0', '2027-01-04 13:13:11.027294+00', 'false', 'true'),
('job', '1', '2024-01-01 00:07:00', '2024-01-01 00:07:00', '2024-01-01 00:08:00', '3', '0', '2027-01-04 13:13:11.027294+00', 'false', 'true'),
('job', '1', '2024-01-01 00:08:00', '2024-01-01 00:08:00', '2024-01-01 00:09:00', '2', '0', '2027-01-04 13:13:11.027294+00', 'false', 'true'),
('job', '1', '2024-01-01 00:09:00', '2024-01-01 00:09:00', '2024-01-01 00:10:00', '3', '0', '2027-01-04 13:13:11.027294+00', 'false', 'true'),
('job', '2', '-infinity', '-infinity', 'infinity', '3', '26', '2027-01-04 13:13:11.027294+00', 'false', 'false'),
('job', '3', '-infinity', '-infinity', 'infinity', '3', '0', '2027-01-04 13:13:11.027294+00', 'false', 'false'),
('job', '4', '-infinity', '-infinity', 'infinity', '3', '0', '2027-01-04 13:13:11.027294+00', 'false', 'false'),
('job', '5', '-infinity', '-infinity', 'infinity', '3', '0', '2027-01-04 13:13:11.027294+00', 'false', 'false');
INSERT INTO pgweir.sources VALUES
('job', 'orders', '00:00:05', '{id,k,v,price,ts}', '{}', '{}', 'initial');
INSERT INTO pgweir.stages VALUES
('job', '1', 'minutes', '{orders}', 'job_q1_state', 'job_q1_open', 'TUMBLE', '00:01:00', '00:00:00', '00:00:00', 'false', 'false', '2024-01-01 00:09:49.048', '2024-01-01 00:10:00', '2024-01-01 00:10:00', '00:00:00', '{}', '0', 'false', 'false'),
('job', '2', 'totals', '{orders}', 'job_q2_state', 'job_q2_open', 'no window', '00:00:00', '00:00:00', '00:00:00', 'false', 'true', NULL, 'infinity', 'infinity', '00:00:00', '{}', '0', 'false', 'false'),
('job', '3', 'minutes', '{orders}', 'job_q3_rows', NULL, 'table of changes', '00:00:00', '00:00:00', '00:00:00', 'false', 'false', NULL, NULL, NULL, '00:00:00', '{}', '0', 'true', 'false'),
('job', '4', 'totals', '{orders}', 'job_q4_rows', NULL, 'table of changes', '00:00:00', '00:00:00', '00:00:00', 'false', 'false', NULL, NULL, NULL, '00:00:00', '{}', '0', 'true', 'false'),
('job', '5', 'mirror', '{orders}', 'job_q5_rows', NULL, 'table of changes', '00:00:00', '00:00:00', '00:00:00', 'false', 'false', NULL, NULL, NULL, '00:00:00', '{}', '0', 'true', 'false');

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
INSERT INTO test.outbox VALUES (0, 'pgweir', '');
INSERT INTO test.outbox VALUES (1, 'pgweir', '');
