-- $1 is the prefix, $2 the content and $3 their digest. outbox.Secret describes the header.
-- A message of $4 records for the topic $5 is noted in the outbox of the job $6.
WITH now AS MATERIALIZED (SELECT int8send((pg_current_wal_insert_lsn() - '0/0')::bigint) AS position),
emitted AS MATERIALIZED (
    SELECT pg_logical_emit_message(true, $1::text,
        position || sha256(outer_pad || sha256(inner_pad || position || xidsend(pg_current_xact_id()::xid) || $3::bytea)) || $2::bytea) AS position
    FROM now, pgweir.message_secret
),
noted AS (
    INSERT INTO pgweir.outbox (job_uuid, position, topic, row_count)
    SELECT nullif($6::text, '')::uuid, position, $5::text, $4::integer FROM emitted WHERE $5::text <> ''
)
SELECT FROM emitted
