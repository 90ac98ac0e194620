{{/* A CAST cuts text that an INSERT refuses as too long, and would find another's row. */}}
{{define "uncut"}}
{{- range .}}{{if and (eq .Type.Name "text") (ne .Stored "text") (not .Parsed)}}
    AND (length({{stored "old" .}}::text) < length(rtrim(old.{{ident .Name}}))) IS NOT TRUE
{{- end}}{{end}}
{{- end}}

{{define "returning"}}
{{- if .Returning}}
RETURNING {{range $i, $c := .Columns}}{{if $i}}, {{end}}result.{{ident .Name}}::{{.Type.Name}}{{end}}
{{- end}}
{{- end}}

{{define "new values"}}
{{- range $i, $c := .Columns}}{{if $i}}, {{end}}{{if .Parsed}}{{stored "new" .}}{{else}}new.{{ident .Name}}{{end}}{{end}}
{{- end}}

{{define "delete by key"}}
DELETE FROM {{.Name}} AS result USING (SELECT {{.Source}}) AS old
WHERE {{range $i, $c := .Keys}}{{if $i}} AND {{end}}result.{{ident .Name}} = {{stored "old" .}}{{end}}{{template "uncut" .Keys}}
{{- template "returning" .}}
{{end}}
