-- The row lock orders this with a reset, which then either sees the slot or prevents it.
INSERT INTO pgweir.replication_slots (job, job_uuid, purpose, slot_name, system_id, address, database, ready, publication)
SELECT name, uuid, $2, $3, $4, $5, $6, $7, nullif($8::text, '') FROM pgweir.jobs WHERE uuid = $1 FOR KEY SHARE
ON CONFLICT (job_uuid, purpose) DO UPDATE
SET slot_name = excluded.slot_name, system_id = excluded.system_id, address = excluded.address, database = excluded.database,
    ready = excluded.ready, publication = excluded.publication
