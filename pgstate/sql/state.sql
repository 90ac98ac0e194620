{{/*
Statements on a job's own tables. The data is a relation, whose Keys are the group
key's columns and whose Partials are those that a merge changes.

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

{{define "read"}}
SELECT probe.tag, found.*
FROM unnest($1::integer[], $2::timestamp[], $3::bigint[], $4::bigint[]) AS probe (tag, slice, low, high),
LATERAL (
    SELECT ctid, {{names .Columns}} FROM {{.Name}}
    WHERE slice_start = probe.slice AND key_hash BETWEEN probe.low AND probe.high OFFSET 0
) AS found
{{end}}

{{define "read by hash"}}
{{template "read" .}} ORDER BY key_hash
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

{{define "purge"}}
DELETE FROM {{.Name}} WHERE ctid = ANY (ARRAY(
    SELECT found.ctid FROM unnest($1::timestamp[], $2::timestamp[]) AS span (low, high),
    LATERAL (SELECT ctid FROM {{.Name}} WHERE slice_start >= span.low AND slice_start < span.high OFFSET 0) AS found
    LIMIT $3))
{{end}}

{{define "take sessions"}}
-- Many fragments may touch a session, and it may have many rows. Joining the
-- fragments' ranges first finds each row once.
DELETE FROM {{.Name}} WHERE ctid = ANY (ARRAY(
    SELECT found.ctid
    FROM (
        SELECT hash, range_agg(tsrange(low, high, '[]')) AS touched, unnest(range_agg(tsrange(low, latest, '[]'))) AS ends
        FROM unnest($1::bigint[], $2::timestamp[], $3::timestamp[], $4::timestamp[]) AS fragment (hash, low, high, latest)
        GROUP BY hash ORDER BY hash
    ) AS probe,
    LATERAL (
        SELECT ctid FROM {{.Name}}
        WHERE key_hash = probe.hash AND window_end BETWEEN lower(probe.ends) AND upper(probe.ends)
          AND tsrange(window_start, window_end, '[]') && probe.touched OFFSET 0
    ) AS found))
RETURNING {{names .Columns}}
{{end}}

{{define "find sessions"}}
SELECT found.* FROM unnest($1::bigint[], $2::timestamp[], $3::timestamp[]) AS probe (hash, low, high),
LATERAL (
    SELECT {{names .Columns}} FROM {{.Name}}
    WHERE key_hash = probe.hash AND window_end = probe.high AND window_start = probe.low OFFSET 0
) AS found
{{end}}

{{define "closing sessions"}}
DECLARE sessions NO SCROLL CURSOR FOR
SELECT {{names .Columns}} FROM {{.Name}} WHERE window_end > $1 AND window_end <= $2 AND NOT flushed
{{end}}

{{define "published sessions"}}
DECLARE sessions NO SCROLL CURSOR FOR
SELECT {{names .Columns}} FROM {{.Name}} WHERE window_end <= $1 OR flushed ORDER BY key_hash, window_end
{{end}}

{{define "next session"}}
SELECT coalesce(min(window_end), 'infinity') FROM {{.Name}} WHERE window_end > $1
{{end}}

{{define "session values"}}
SELECT probe.tag, found.*
FROM unnest($1::integer[], $2::bigint[], $3::timestamp[], $4::timestamp[]) AS probe (tag, hash, low, high),
LATERAL (
    SELECT DISTINCT {{names (concat .Keys .Partials)}} FROM {{.Name}}
    WHERE key_hash = probe.hash AND seen_at >= probe.low AND seen_at < probe.high
) AS found
{{end}}

{{define "purge sessions"}}
-- Keys are those of PARTITION BY, so a session's values go with the first of its rows.
WITH sessions AS (
    DELETE FROM {{.State.Name}} WHERE ctid = ANY (ARRAY(
        SELECT found.ctid FROM unnest($1::timestamp[], $2::timestamp[]) AS span (low, high),
        LATERAL (SELECT ctid FROM {{.State.Name}} WHERE window_end >= span.low AND window_end < span.high OFFSET 0) AS found
        LIMIT $3))
    RETURNING *
)
{{- range $i, $values := .Values}}, values{{$i}} AS (
    DELETE FROM {{.Name}} WHERE ctid = ANY (ARRAY(
        SELECT found.ctid
        FROM (SELECT DISTINCT key_hash, window_start, window_end{{range $.Keys}}, {{ident .Name}}{{end}} FROM sessions) AS s,
        LATERAL (SELECT ctid FROM {{.Name}} AS v WHERE {{template "value of session" $}} OFFSET 0) AS found))
)
{{- end}}
SELECT FROM sessions
{{end}}

{{define "value of session" -}}
v.key_hash = s.key_hash AND v.seen_at >= s.window_start AND v.seen_at < s.window_end{{template "same key" .}}
{{- end}}

{{define "same key"}}{{range .Keys}} AND v.{{ident .Name}} IS NOT DISTINCT FROM s.{{ident .Name}}{{end}}{{end}}

{{define "take by origin"}}
DELETE FROM {{.Name}} WHERE ctid = ANY (ARRAY(
    SELECT found.ctid
    FROM (SELECT DISTINCT * FROM unnest($1::integer[], $2::timestamp[], $3::timestamp[], $4::bigint[]) AS given (stage, low, high, hash)) AS origin,
    LATERAL (
        SELECT ctid FROM {{.Name}}
        WHERE pgweir_stage = origin.stage AND pgweir_end = origin.high AND pgweir_hash = origin.hash AND pgweir_start = origin.low OFFSET 0
    ) AS found))
RETURNING {{names .Columns}}
{{end}}

{{define "origin expired" -}}
tsrange(pgweir_start, pgweir_end) <@ (SELECT expired FROM pgweir.stages WHERE job = $1 AND number = pgweir_stage)
{{- end}}

{{define "slices of expired origins"}}
SELECT DISTINCT slice_start FROM {{.Name}} WHERE {{template "origin expired"}}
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
