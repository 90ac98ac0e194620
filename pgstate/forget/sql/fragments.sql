{{/* $1 and $2 are the key's salt and digest. */}}
{{define "holds the key" -}}
({{range $i, $name := .Matched}}{{if $i}} OR {{end}}sha256($1::bytea || convert_to({{ident $name}}::text, 'UTF8')) = $2::bytea{{end}})
{{- end}}
