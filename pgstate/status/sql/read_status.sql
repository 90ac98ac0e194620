SELECT to_jsonb(s) || jsonb_build_object(
    'partitions', ARRAY(SELECT p FROM pgweir.partitions AS p WHERE job = s.job ORDER BY source, topic, partition),
    'stages', ARRAY(SELECT st FROM pgweir.stage_status AS st WHERE job = s.job ORDER BY stage),
    'slots', ARRAY(
        SELECT jsonb_build_object('name', slot_name, 'active', active, 'retained_bytes', coalesce(greatest(0,
            CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn() ELSE pg_current_wal_lsn() END - restart_lsn), 0))
        FROM pg_replication_slots
        WHERE starts_with(slot_name, (SELECT 'pgweir_' || replace(uuid::text, '-', '') || '_' FROM pgweir.jobs WHERE name = s.job))
           OR slot_name::text IN (SELECT slot_name::text FROM pgweir.replication_slots WHERE job = s.job)
        ORDER BY slot_name))
FROM pgweir.status AS s WHERE job = $1
