ALTER TABLE pgweir.replication_slots
    ADD COLUMN snapshot_offset  bigint NOT NULL DEFAULT 0,
    ADD COLUMN offset_shift     bigint NOT NULL DEFAULT 0,
    ADD COLUMN key_columns      text[],
    ADD COLUMN files            jsonb,
    ADD COLUMN publication_oids text;
COMMENT ON COLUMN pgweir.replication_slots.snapshot_offset IS 'A source table needs a snapshot for as long as the job''s offset is below this.';
COMMENT ON COLUMN pgweir.replication_slots.offset_shift IS 'What is added to a position in the server''s log to give an offset. It is 0 unless the log has gone back, as in a restore.';
COMMENT ON COLUMN pgweir.replication_slots.key_columns IS 'The columns that tell a source table''s rows apart.';
COMMENT ON COLUMN pgweir.replication_slots.files IS 'The relfilenode of a source table or of each partition, by oid. A new one shows a rewrite.';
COMMENT ON COLUMN pgweir.replication_slots.publication_oids IS 'The oids of the publication and of its entry for a source table. New ones show that changes may have gone unpublished.';
COMMENT ON COLUMN pgweir.replication_slots.ready IS 'The slot has been made, and has not been found lost since.';
COMMENT ON COLUMN pgweir.replication_slots.table_oid IS 'The oid of the source table whose rows the job knows.';
COMMENT ON COLUMN pgweir.replication_slots.columns IS 'What the catalog last said of each column of a source table that the job depends on.';
