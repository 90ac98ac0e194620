{{/* Statements on the user's result tables. */}}

{{define "find table"}}
-- A role named pgweir has the schema pgweir first on its search path, but the
-- user's tables don't belong there.
SELECT nspname, coalesce(relkind::text, ''), coalesce(pg_class.oid, 0), pg_namespace.oid IS NOT NULL
FROM unnest(CASE WHEN $1 = '' THEN array_remove(current_schemas(false), 'pgweir') || 'public'::name ELSE ARRAY[$1::name] END)
    WITH ORDINALITY AS path (nspname, place)
LEFT JOIN pg_namespace USING (nspname)
LEFT JOIN pg_class ON relnamespace = pg_namespace.oid AND relname = $2::name
ORDER BY pg_class.oid IS NULL, place
LIMIT 1
{{end}}

{{define "lock results"}}
SELECT pg_advisory_xact_lock(hashtextextended('pgweir results', 0))
{{end}}

{{define "read columns"}}
SELECT attname, coalesce(nullif(typbasetype, 0), atttypid), format_type(atttypid, atttypmod), typcategory::text,
       (attnotnull OR typnotnull) AND NOT atthasdef AND attidentity = '' AND typdefault IS NULL,
       attidentity = 'a', attgenerated <> '', atthasdef,
       EXISTS (SELECT FROM pg_index WHERE indrelid = attrelid AND indisprimary AND attnum = ANY (indkey)),
       ARRAY(SELECT needed FROM unnest($2::text[]) AS needed WHERE NOT
           CASE needed WHEN 'DELETE' THEN has_table_privilege(attrelid, needed) ELSE has_column_privilege(attrelid, attnum, needed) END)
FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid
WHERE attrelid = $1 AND attnum > 0 AND NOT attisdropped
ORDER BY attnum
{{end}}

{{define "read keys"}}
SELECT ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = indrelid AND attnum = ANY (indkey[0:indnkeyatts - 1])), indisprimary, indimmediate,
       coalesce((SELECT conname::text FROM pg_constraint WHERE conindid = indexrelid AND contype IN ('p', 'u')), '')
FROM pg_index
WHERE indrelid = $1 AND indisunique AND indisvalid AND indpred IS NULL AND indexprs IS NULL
{{end}}

{{define "create result"}}
CREATE TABLE {{.Name}} (
{{- range $i, $c := .Columns}}{{if $i}},{{end}}
    {{ident .Name}} {{.Stored}}
{{- end}}
{{- if .Keys}},
    PRIMARY KEY ({{names .Keys}})
{{- end}}
){{if lt .Fillfactor 100}} WITH (fillfactor = {{.Fillfactor}}){{end}};
{{- range .Indexes}}
CREATE INDEX ON {{$.Name}} ({{names .}});
{{- end}}
{{end}}

{{define "insert"}}
INSERT INTO {{.Name}} ({{names .Columns}})
SELECT {{range $i, $c := .Columns}}{{if $i}}, {{end}}{{if .Parsed}}{{stored "new" .}}{{else}}new.{{ident .Name}}{{end}}{{end}}
FROM (SELECT {{unnest 1 .Columns}}) AS new
{{- if .Keys}}
ON CONFLICT ({{names .Keys}}) DO
{{- if .Partials}} UPDATE SET {{range $i, $c := .Partials}}{{if $i}}, {{end}}{{ident .Name}} = excluded.{{ident .Name}}{{end}}
{{- else}} NOTHING{{end}}
{{- end}}
{{end}}

{{define "delete by key"}}
DELETE FROM {{.Name}} AS result USING (SELECT {{unnest 1 .Keys}}) AS old
WHERE {{range $i, $c := .Keys}}{{if $i}} AND {{end}}result.{{ident .Name}} = {{stored "old" .}}{{end}}{{template "uncut" .Keys}}
{{end}}

{{/* A CAST cuts text that an INSERT refuses as too long, and would find another's row. */}}
{{define "uncut"}}
{{- range .}}{{if and (eq .Type.Name "text") (ne .Stored "text") (not .Parsed)}}
    AND (length({{stored "old" .}}::text) < length(rtrim(old.{{ident .Name}}))) IS NOT TRUE
{{- end}}{{end}}
{{- end}}

{{define "delete and tell"}}
{{template "delete by key" .}}
RETURNING {{range $i, $c := .Columns}}{{if $i}}, {{end}}result.{{ident .Name}}::{{.Type.Name}}{{end}}
{{end}}

{{define "retract"}}
-- Deletes one row for each that was written, however many others look the same.
-- Rows are compared as text, which every type has and which takes NULL as a
-- value. The Equal and Null columns let an index or a hash join narrow the search.
WITH old AS (
    SELECT {{range .Equal}}{{stored "old" .}} AS {{ident .Name}}, {{end -}}
           ROW({{range $i, $c := .Columns}}{{if $i}}, {{end}}{{stored "old" .}}{{end}})::text AS pgweir_row, count(*) AS pgweir_copies
    FROM (SELECT {{unnest 1 .Columns}}) AS old
    WHERE true{{template "uncut" .Columns}}
    GROUP BY {{range $i, $c := .Equal}}{{add $i 1}}, {{end}}pgweir_row
), candidates AS MATERIALIZED (
    SELECT result.tableoid, result.ctid, pgweir_row, pgweir_copies,
           ROW({{range $i, $c := .Columns}}{{if $i}}, {{end}}result.{{ident .Name}}{{end}})::text AS found
    FROM {{.Name}} AS result JOIN old ON
    {{- range $i, $c := .Equal}}{{if $i}} AND{{end}} result.{{ident .Name}} = old.{{ident .Name}}
    {{- else}} ROW({{range $i, $c := .Columns}}{{if $i}}, {{end}}result.{{ident .Name}}{{end}})::text = pgweir_row{{end}}
    {{- range .Null}} AND result.{{ident .Name}} IS NULL{{end}}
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
{{end}}
