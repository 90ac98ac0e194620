{{define "cells" -}}
ARRAY[{{range $i, $c := .Columns}}{{if $i}}, {{end}}left({{if .Array}}to_json(t.{{ident .Name}}){{else}}t.{{ident .Name}}{{end}}::text, $1){{end}}]
{{- end}}
