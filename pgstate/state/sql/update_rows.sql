-- The job's lock is held, so rows are still where this transaction read them.
UPDATE {{.Name}} AS stored
SET {{range $i, $c := .Mutable}}{{if $i}}, {{end}}{{ident .Name}} = merged.{{ident .Name}}{{end}}
FROM (SELECT unnest($1::tid[]) AS row_id, {{unnest 2 .Mutable}}) AS merged
WHERE stored.ctid = merged.row_id
