{{/* A snapshot commits as one transaction, however long it takes. Postgres has transaction_timeout from 17. */}}
{{define "set time limits" -}}
set_config('statement_timeout', $1, true), set_config('idle_in_transaction_session_timeout', $1, true),
CASE WHEN current_setting('transaction_timeout', true) <> '0' THEN set_config('transaction_timeout', '0', true) END
{{- end}}
