{{/*
Statements on a job's own tables. The data is a relation, whose Partials are the
columns that an update writes.

Many rows are found at once by joining an array of probes to a subquery. OFFSET 0
keeps that a loop of index look-ups, whatever the planner believes of the table.
*/}}

{{define "create"}}
CREATE TABLE {{.Name}} (
{{- range $i, $c := .Columns}}{{if $i}},{{end}}
    {{ident .Name}} {{.Type.Name}}{{if eq .Type.Name "text"}} COLLATE "C"{{end}}
{{- end}}
) WITH (fillfactor = {{.Fillfactor}}, autovacuum_vacuum_scale_factor = 0.05, autovacuum_vacuum_threshold = 5000);
ALTER TABLE {{.Name}} REPLICA IDENTITY FULL;
{{- range .Indexes}}
CREATE INDEX ON {{$.Name}} ({{names .}});
{{- end}}
COMMENT ON TABLE {{.Name}} IS {{literal .Comment}};
{{- range .Columns}}
COMMENT ON COLUMN {{$.Name}}.{{ident .Name}} IS {{literal .Comment}};
{{- end}}
{{end}}

{{define "copy"}}
COPY {{.Name}} ({{names .Columns}}) FROM STDIN (FORMAT binary)
{{end}}

{{define "ranges" -}}
unnest({{range $i, $c := .Bounds}}{{if $i}}, {{end}}${{add $i 1}}::{{.Type.Name}}[]{{end}})
    WITH ORDINALITY AS probe ({{range $i, $c := .Bounds}}pgweir_{{$i}}, {{end}}pgweir_range)
{{- end}}

{{define "in range" -}}
{{range $i, $c := .Equal}}{{if $i}} AND {{end}}{{ident .Name}} = probe.pgweir_{{$i}}{{end}}
{{- with .Between}}{{if $.Equal}} AND {{end}}{{ident .Name}} BETWEEN probe.pgweir_{{len $.Equal}} AND probe.pgweir_{{add (len $.Equal) 1}}{{end}}
{{- end}}

{{define "scan"}}
SELECT probe.pgweir_range, found.* FROM {{template "ranges" .}},
LATERAL (
    SELECT ctid, {{names .Columns}} FROM {{.Name}}
    WHERE {{template "in range" .}}
    {{- range $i, $c := .Order}}{{if $i}},{{else}} ORDER BY{{end}} {{ident .Name}}{{if $.Descending}} DESC{{end}}{{end}}
    {{- if .Limit}} LIMIT {{.Limit}}{{end}} OFFSET 0
) AS found
{{end}}

{{define "read rows"}}
SELECT probe.pgweir_place, found.* FROM unnest($1::tid[]) WITH ORDINALITY AS probe (pgweir_id, pgweir_place),
LATERAL (SELECT {{names .Columns}} FROM {{.Name}} WHERE ctid = probe.pgweir_id OFFSET 0) AS found
{{end}}

{{define "delete ranges"}}
WITH deleted AS (
    DELETE FROM {{.Name}} WHERE ctid = ANY (ARRAY(
        SELECT found.ctid FROM {{template "ranges" .}},
        LATERAL (SELECT ctid FROM {{.Name}} WHERE {{template "in range" .}} OFFSET 0) AS found
        LIMIT {{.Limit}}))
    RETURNING 1
)
SELECT count(*) FROM deleted
{{end}}

{{define "update"}}
-- The job's lock is held, so rows are still where this transaction read them.
UPDATE {{.Name}} AS stored
SET {{range $i, $c := .Partials}}{{if $i}}, {{end}}{{ident .Name}} = merged.{{ident .Name}}{{end}}
FROM (SELECT unnest($1::tid[]) AS row_id, {{unnest 2 .Partials}}) AS merged
WHERE stored.ctid = merged.row_id
{{end}}

{{define "delete"}}
DELETE FROM {{.Name}} WHERE ctid = ANY ($1::tid[])
{{end}}

{{define "reshape"}}
ALTER TABLE {{.Name}}
{{- range $i, $c := .Drop}}{{if $i}},{{end}} DROP COLUMN {{ident .Name}}{{end}}
{{- range $i, $c := .Add}}{{if or $i $.Drop}},{{end}} ADD COLUMN {{ident .Name}} {{.Type.Name}}{{end}}
{{- range $i, $c := .Retype}}{{if or $i $.Drop $.Add}},{{end}} ALTER COLUMN {{ident .Name}} TYPE {{.Type.Name}} USING {{ident .Name}}::{{.Type.Name}}{{end}};
{{- range .Add}}
COMMENT ON COLUMN {{$.Name}}.{{ident .Name}} IS {{literal .Comment}};
{{- end}}
{{end}}

{{define "has index"}}
SELECT EXISTS (
    SELECT FROM pg_index WHERE indrelid = $1::text::regclass AND $2::text[] = ARRAY(
        SELECT attname::text FROM unnest(indkey) WITH ORDINALITY AS k (attnum, place)
        JOIN pg_attribute USING (attnum) WHERE attrelid = indrelid ORDER BY place))
{{end}}

{{define "has relation"}}
SELECT to_regclass($1) IS NOT NULL
{{end}}

{{define "create view"}}
CREATE VIEW {{.Name}} AS
{{.Query}};
COMMENT ON VIEW {{.Name}} IS {{literal .Comment}};
{{- range .Columns}}
COMMENT ON COLUMN {{$.Name}}.{{ident .Name}} IS {{literal .Comment}};
{{- end}}
{{end}}

{{define "closed"}}
(SELECT coalesce(watermark, '-infinity') + interval '1 millisecond' FROM pgweir.stages WHERE job = {{literal .Job}} AND number = {{.Number}})
{{end}}
