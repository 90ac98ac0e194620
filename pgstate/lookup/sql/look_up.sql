SELECT probe.pgweir_tag{{range .Columns}}, found.{{ident .Name}}::{{.Type.Name}}{{end}}
FROM (SELECT unnest($1::integer[]) AS pgweir_tag, {{unnest 2 .Keys}}) AS probe
JOIN {{.Name}} AS found ON
{{- range $i, $c := .Keys}}{{if $i}} AND{{end}}
    {{if eq .Stored "uuid"}}found.{{ident .Name}} = CASE WHEN probe.{{ident .Name}} ~* '^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$' THEN probe.{{ident .Name}}::uuid END
    {{- else}}found.{{ident .Name}}{{if eq .Type.Name "text"}}::text{{end}} = probe.{{ident .Name}}{{end}}
{{- end}}
