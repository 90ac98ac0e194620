-- A session that holds the job's lock and waits for its client is a paused or
-- cut-off instance. No timeout of the server ends one in the middle of COPY.
SELECT pg_terminate_backend(pid)
FROM pg_locks JOIN pg_stat_activity USING (pid)
WHERE locktype = 'advisory' AND granted AND objsubid = 1 AND (classid::bigint << 32 | objid::bigint) = $1
  AND datname = current_database() AND usename = current_user AND application_name LIKE 'pgweir%'
  AND wait_event_type = 'Client' AND state_change < clock_timestamp() - interval '6 seconds'
