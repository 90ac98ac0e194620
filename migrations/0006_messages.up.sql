-- The secret is in a materialized view because no publication can have one, and
-- connectors leave them out of their snapshots.
CREATE FUNCTION pgweir.kept_or_new_secret() RETURNS bytea LANGUAGE plpgsql AS $$
BEGIN
    RETURN coalesce((SELECT secret FROM pgweir.message_secret),
        uuid_send(gen_random_uuid()) || uuid_send(gen_random_uuid()) || uuid_send(gen_random_uuid()) || uuid_send(gen_random_uuid()));
END $$;
COMMENT ON FUNCTION pgweir.kept_or_new_secret IS 'Fills message_secret, so that a REFRESH keeps the secret that waiting messages are signed with.';

CREATE MATERIALIZED VIEW pgweir.message_secret AS
WITH drawn AS MATERIALIZED (SELECT pgweir.kept_or_new_secret() AS secret)
SELECT secret,
       string_agg(set_byte('\x00', 0, get_byte(secret, i) # x'36'::int), '' ORDER BY i) AS inner_pad,
       string_agg(set_byte('\x00', 0, get_byte(secret, i) # x'5c'::int), '' ORDER BY i) AS outer_pad
FROM drawn, generate_series(0, 63) AS i
GROUP BY secret
WITH NO DATA;
REFRESH MATERIALIZED VIEW pgweir.message_secret;
COMMENT ON MATERIALIZED VIEW pgweir.message_secret IS 'Signs the messages that jobs leave in the log for Kafka sinks and tail. Whoever can read it can forge them.';
COMMENT ON COLUMN pgweir.message_secret.secret IS 'The key for HMAC-SHA256.';
COMMENT ON COLUMN pgweir.message_secret.inner_pad IS 'The key as the inner hash takes it.';
COMMENT ON COLUMN pgweir.message_secret.outer_pad IS 'The key as the outer hash takes it.';

ALTER TABLE pgweir.replication_slots
    ADD COLUMN publication    text,
    ADD COLUMN table_oid      oid,
    ADD COLUMN sent_until     pg_lsn,
    ADD COLUMN unsigned_key   uuid,
    ADD COLUMN unsigned_until pg_lsn;
COMMENT ON COLUMN pgweir.replication_slots.slot_name IS 'The name of the slot, and of its own publication if it has one.';
COMMENT ON COLUMN pgweir.replication_slots.publication IS 'The publication that the job file names, which reset leaves. NULL if the slot has its own.';
COMMENT ON COLUMN pgweir.replication_slots.table_oid IS 'The oid that a source table had when the job first read it.';
COMMENT ON COLUMN pgweir.replication_slots.sent_until IS 'The messages up to this position are in Kafka.';
COMMENT ON COLUMN pgweir.replication_slots.unsigned_key IS 'What marked the job''s messages before they were signed. It is no secret.';
COMMENT ON COLUMN pgweir.replication_slots.unsigned_until IS 'The position after which no unsigned message is relayed.';

-- The lock waits for the commits that are writing unsigned messages, and without the
-- column none can follow. The revision stops the instances that would try.
LOCK TABLE pgweir.jobs;
UPDATE pgweir.replication_slots SET unsigned_key = message_key, unsigned_until = pg_current_wal_insert_lsn()
FROM pgweir.jobs WHERE uuid = job_uuid AND purpose = 'Kafka sinks';
UPDATE pgweir.jobs SET revision = revision + 1 WHERE uuid IN (SELECT job_uuid FROM pgweir.replication_slots WHERE purpose = 'Kafka sinks');
ALTER TABLE pgweir.jobs DROP COLUMN message_key;
