ALTER TABLE pgweir.replication_slots ADD COLUMN witnesses jsonb NOT NULL DEFAULT '{}';
COMMENT ON COLUMN pgweir.replication_slots.witnesses IS 'For each sink topic, one record of the last Kafka transaction that the relay set out to commit. It shows whether that commit took place.';
