{{define "lacks identity" -}}
(relreplident <> 'f' AND NOT EXISTS (
    SELECT FROM pg_index WHERE indrelid = pg_class.oid AND (indisreplident OR relreplident = 'd' AND indisprimary AND indimmediate)))
{{- end}}
