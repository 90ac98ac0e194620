{{/* The lock that orders a job's commits, and the settings of its transactions. */}}

{{define "settings"}}
-- Statements on state always have an index to use. Statistics lag behind tables
-- that grow by the second, and would now and then choose a scan for each probe.
SELECT set_config('enable_seqscan', 'off', true), set_config('enable_bitmapscan', 'off', true),
       set_config('jit', 'off', true), set_config('lock_timeout', '2s', true),
       {{template "set time limits"}}
{{end}}

{{define "time limits"}}
SELECT {{template "set time limits"}}
{{end}}

{{/* A snapshot commits as one transaction, however long it takes. Postgres has transaction_timeout from 17. */}}
{{define "set time limits" -}}
set_config('statement_timeout', $1, true), set_config('idle_in_transaction_session_timeout', $1, true),
CASE WHEN current_setting('transaction_timeout', true) <> '0' THEN set_config('transaction_timeout', '0', true) END
{{- end}}

{{define "lock"}}
-- An advisory lock, unlike a row lock, lets an idle job look without writing WAL.
SELECT pg_advisory_xact_lock($1)
{{end}}

{{define "locked"}}
SELECT set_config('lock_timeout', '0', true)
{{end}}

{{define "evict"}}
-- A session that holds the job's lock and waits for its client is a paused or
-- cut-off instance. No timeout of the server ends one in the middle of COPY.
SELECT pg_terminate_backend(pid)
FROM pg_locks JOIN pg_stat_activity USING (pid)
WHERE locktype = 'advisory' AND granted AND objsubid = 1 AND (classid::bigint << 32 | objid::bigint) = $1
  AND datname = current_database() AND usename = current_user AND application_name LIKE 'pgweir%'
  AND wait_event_type = 'Client' AND state_change < clock_timestamp() - interval '6 seconds'
{{end}}

{{define "process id"}}
SELECT pg_backend_pid()
{{end}}
