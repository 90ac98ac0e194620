SELECT probe.pgweir_range, found.* FROM {{template "ranges" .}},
LATERAL (
    SELECT ctid, {{names .Columns}} FROM {{.Name}}
    WHERE {{template "in range" .}}
    {{- range $i, $c := .Order}}{{if $i}},{{else}} ORDER BY{{end}} {{ident .Name}}{{if $.Descending}} DESC{{end}}{{end}}
    {{- if .Limit}} LIMIT {{.Limit}}{{end}} OFFSET 0
) AS found
