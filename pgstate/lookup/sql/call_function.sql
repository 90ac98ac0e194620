{{- /* Each parameter of the function is a column of Arguments, which is cast to the type that Postgres declares. */ -}}
{{define "call"}}{{.Name}}({{range $i, $a := .Arguments}}{{if $i}}, {{end}}given.{{ident .Name}}::{{.Stored}}{{end}}){{end -}}
SELECT given.pgweir_tag
{{- if .IsTable}}{{range .Results}}, found.{{ident .Name}}::{{.Stored}}::{{.Type.Name}}{{end}}
{{- else}}{{range .Results}}, {{template "call" $}}::{{.Stored}}::{{.Type.Name}}{{end}}{{end}}
FROM (SELECT unnest($1::integer[]) AS pgweir_tag{{if .Arguments}}, {{unnest 2 .Arguments}}{{end}}) AS given
{{- if .IsTable}}, LATERAL {{template "call" .}} AS found ({{names .Results}}){{end}}
