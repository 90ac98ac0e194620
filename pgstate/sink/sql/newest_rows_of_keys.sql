SELECT found.* FROM (SELECT {{unnest 1 .Keys}}) AS wanted,
LATERAL (
    SELECT {{names .Columns}} FROM {{.Name}} AS written
    WHERE {{range $i, $c := .Keys}}{{if $i}} AND {{end}}written.{{ident .Name}} = wanted.{{ident .Name}}{{end}}
    ORDER BY pgweir_end DESC, pgweir_start DESC, pgweir_stage DESC, pgweir_hash DESC
    LIMIT 1
) AS found
