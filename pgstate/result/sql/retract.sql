-- Deletes one row for each that was written, however many others look the same.
-- Rows are compared as text, which every type has and which takes NULL as a
-- value. The Equal and Null columns let an index or a hash join narrow the search.
WITH old AS (
    SELECT {{range .Equal}}{{stored "old" .}} AS {{ident .Name}}, {{end -}}
           ROW({{range $i, $c := .Columns}}{{if $i}}, {{end}}{{stored "old" .}}{{end}})::text AS pgweir_row, count(*) AS pgweir_copies
    FROM (SELECT {{.Source}}) AS old
    WHERE true{{template "uncut" .Columns}}
    GROUP BY {{range $i, $c := .Equal}}{{add $i 1}}, {{end}}pgweir_row
), candidates AS MATERIALIZED (
    SELECT result.tableoid, result.ctid, pgweir_row, pgweir_copies,
           ROW({{range $i, $c := .Columns}}{{if $i}}, {{end}}result.{{ident .Name}}{{end}})::text AS found
    FROM {{.Name}} AS result JOIN old ON
    {{- range $i, $c := .Equal}}{{if $i}} AND{{end}} result.{{ident .Name}} = old.{{ident .Name}}
        {{- if .IndexedByPrefix}} AND {{prefix (print "result." (ident .Name))}} = {{prefix (print "old." (ident .Name))}}{{end}}
    {{- else}} ROW({{range $i, $c := .Columns}}{{if $i}}, {{end}}result.{{ident .Name}}{{end}})::text = pgweir_row{{end}}
    {{- range .Null}} AND result.{{ident .Name}} IS NULL
        {{- if .IndexedByPrefix}} AND {{prefix (print "result." (ident .Name))}} IS NULL{{end}}
    {{- end}}
    {{- if .Equal}}
    -- Without an index, the join would sort or hash the whole table on disk. OR false
    -- keeps this a filter on the scan, which leaves the join only the rows that match.
    WHERE ({{range $i, $c := .Equal}}{{if $i}}, {{end}}result.{{ident .Name}}{{end}}) IN (SELECT {{names .Equal}} FROM old) OR false
    {{- end}}
), doomed AS MATERIALIZED (
    SELECT tableoid, ctid FROM (
        SELECT *, row_number() OVER (PARTITION BY found COLLATE "C") AS copy FROM candidates WHERE found = pgweir_row
    ) AS numbered
    WHERE copy <= pgweir_copies
)
DELETE FROM {{.Name}}
WHERE ctid = ANY (ARRAY(SELECT ctid FROM doomed)) AND (tableoid, ctid) IN (SELECT tableoid, ctid FROM doomed)
