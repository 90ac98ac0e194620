-- $1 is the prefix, $2 the content and $3 their digest. outbox.Secret describes the header.
WITH now AS MATERIALIZED (SELECT int8send((pg_current_wal_insert_lsn() - '0/0')::bigint) AS position)
SELECT pg_logical_emit_message(true, $1::text,
    position || sha256(outer_pad || sha256(inner_pad || position || xidsend(pg_current_xact_id()::xid) || $3::bytea)) || $2::bytea)
FROM now, pgweir.message_secret
