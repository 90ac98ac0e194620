CREATE TABLE pgweir.replication_slots (
    job          text NOT NULL,
    job_uuid     uuid NOT NULL,
    purpose      text NOT NULL,
    slot_name    text NOT NULL,
    system_id    text NOT NULL,
    address      text NOT NULL,
    database     text NOT NULL,
    ready        boolean NOT NULL,
    columns      jsonb,
    partitions   jsonb,
    PRIMARY KEY (job_uuid, purpose)
);
COMMENT ON TABLE pgweir.replication_slots IS 'One row for each lasting replication slot of a job. It is written before the slot is made, and stays until reset has dropped the slot.';
COMMENT ON COLUMN pgweir.replication_slots.job IS 'The job''s name.';
COMMENT ON COLUMN pgweir.replication_slots.job_uuid IS 'The job''s uuid. If pgweir.jobs lacks it, a reset could not reach the slot, and should be run again.';
COMMENT ON COLUMN pgweir.replication_slots.purpose IS 'What the slot carries: a source table''s changes, or the records for Kafka sinks.';
COMMENT ON COLUMN pgweir.replication_slots.slot_name IS 'The name of the slot, and of its publication.';
COMMENT ON COLUMN pgweir.replication_slots.system_id IS 'The system identifier of the server that has the slot.';
COMMENT ON COLUMN pgweir.replication_slots.address IS 'Where the job reached that server, as a URL without a password.';
COMMENT ON COLUMN pgweir.replication_slots.database IS 'The slot''s database.';
COMMENT ON COLUMN pgweir.replication_slots.ready IS 'The slot has been made. From then on, finding it gone is an error.';
COMMENT ON COLUMN pgweir.replication_slots.columns IS 'The number and type that each column of a source table had when the job first read it.';
COMMENT ON COLUMN pgweir.replication_slots.partitions IS 'The partitions of a source table whose rows the job knows, by oid.';

ALTER TABLE pgweir.jobs ADD COLUMN message_key uuid NOT NULL DEFAULT gen_random_uuid();
COMMENT ON COLUMN pgweir.jobs.message_key IS 'Marks the job''s messages in the log. Any role can write messages there, and can see the uuid in the names of slots.';
