{{define "rows" -}}
(SELECT ctid AS pgweir_place, xmin AS pgweir_written_by, * FROM {{.Name}}
 {{- if .LastPages}}
 -- From Postgres 16, a bulk load can leave up to 64 empty pages after the newest rows.
 WHERE ctid >= (SELECT format('(%s,0)', greatest(pg_relation_size({{literal .Name}}) / current_setting('block_size')::integer - 100, 0))::tid)
   AND ctid < '(4294967295,0)'
 -- That is more than those pages hold. It is for partitioned tables, which have no size.
 LIMIT 30000
 {{- end}}) AS t
{{- end}}

{{define "filters"}}true{{range .Filters}} AND t.{{ident .Column}} = {{literal .Value}}{{end}}{{end}}

{{define "by key" -}}
{{range .Order}}t.{{ident .}}, {{end}}t.pgweir_place DESC LIMIT $1::bigint + $2::bigint
{{- end}}

{{- if .TimeByTime}}
-- The index gives one time after another, so that a window of any size costs only the rows that are shown.
WITH RECURSIVE pgweir_times (at) AS (
    SELECT max({{ident .Time}}) FROM {{.Name}}{{if .Until}} WHERE {{ident .Time}} <= {{literal .Until}}{{end}}
    UNION ALL
    SELECT (SELECT max(t.{{ident .Time}}) FROM {{.Name}} AS t WHERE t.{{ident .Time}} < pgweir_times.at) FROM pgweir_times WHERE at IS NOT NULL
)
{{- end}}
SELECT ARRAY[{{range $i, $c := .Columns}}{{if $i}}, {{end}}{{.Text}}{{end}}] AS cells,
       {{if .WindowEnd}}t.{{ident .WindowEnd}}{{else}}NULL::timestamp{{end}}, age(t.pgweir_written_by)
FROM (
{{- if .TimeByTime}}
    (SELECT t.* FROM pgweir_times, LATERAL (
        SELECT * FROM {{template "rows" .}} WHERE t.{{ident .Time}} = pgweir_times.at ORDER BY {{template "by key" .}}
    ) AS t)
{{- else}}
    (SELECT * FROM {{template "rows" .}} WHERE {{template "filters" .}}
     {{- if .Time}} AND t.{{ident .Time}} {{if .Until}}<= {{literal .Until}}{{else}}IS NOT NULL{{end}}{{end}}
     ORDER BY {{if .Time}}t.{{ident .Time}} DESC, {{end}}{{template "by key" .}})
{{- end}}
{{- if .Time}}
    UNION ALL
    (SELECT * FROM {{template "rows" .}} WHERE {{template "filters" .}} AND t.{{ident .Time}} IS NULL ORDER BY {{template "by key" .}})
{{- end}}
) AS t
OFFSET $1 LIMIT $2
