INSERT INTO {{.Name}} AS result ({{names .Columns}})
SELECT {{template "new values" .}}
FROM (SELECT {{.Source}}) AS new
{{- if .Keys}}
ON CONFLICT ({{names .Keys}}) DO
{{- if .Mutable}} UPDATE SET {{range $i, $c := .Mutable}}{{if $i}}, {{end}}{{ident .Name}} = excluded.{{ident .Name}}{{end}}
{{- else}} NOTHING{{end}}
{{- end}}{{template "returning" .}}
