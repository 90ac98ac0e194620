ALTER TABLE pgweir.offsets
    ADD COLUMN landmark_offset   bigint NOT NULL DEFAULT 0,
    ADD COLUMN landmark_checksum bigint NOT NULL DEFAULT 0;
COMMENT ON COLUMN pgweir.offsets.landmark_offset IS 'The last record that was read. A log with another record there was recreated or truncated.';
COMMENT ON COLUMN pgweir.offsets.landmark_checksum IS 'A checksum of that record''s timestamp, key and value; 0 if no record is known.';
