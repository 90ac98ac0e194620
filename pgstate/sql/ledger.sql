{{/* Statements on a ledger: the rows that a job has made for a sink. */}}

{{define "newest"}}
SELECT found.* FROM (SELECT {{unnest 1 .Keys}}) AS wanted,
LATERAL (
    SELECT {{names .Columns}} FROM {{.Name}} AS written
    WHERE {{range $i, $c := .Keys}}{{if $i}} AND {{end}}written.{{ident .Name}} = wanted.{{ident .Name}}{{end}}
    ORDER BY pgweir_end DESC, pgweir_start DESC, pgweir_stage DESC, pgweir_hash DESC
    LIMIT 1
) AS found
{{end}}

{{define "purge ledger"}}
-- Where a key leaves the window out, a final row stays: a backfill must not replace
-- it, and it wins again if newer ones are corrected away. The row before it goes.
DELETE FROM {{.Name}} WHERE ctid = ANY (ARRAY(
    SELECT found.ctid FROM unnest($1::timestamp[], $2::timestamp[]) AS span (low, high),
    LATERAL (
        SELECT ctid, * FROM {{.Name}} WHERE pgweir_stage = $4 AND pgweir_end >= span.low AND pgweir_end < span.high OFFSET 0
    ) AS {{if .KeepNewest}}final,
    LATERAL (
        SELECT ctid FROM {{.Name}} AS older
        WHERE {{range .Keys}}older.{{ident .Name}} = final.{{ident .Name}} AND {{end}}older.pgweir_end <= final.pgweir_end
          AND (pgweir_end, pgweir_start, pgweir_stage, pgweir_hash) < (final.pgweir_end, final.pgweir_start, final.pgweir_stage, final.pgweir_hash)
        ORDER BY pgweir_end DESC, pgweir_start DESC, pgweir_stage DESC, pgweir_hash DESC
        LIMIT 1
    ) AS {{end}}found
    LIMIT $3))
{{end}}

{{define "retained ledger"}}
DECLARE ledger NO SCROLL CURSOR FOR
SELECT {{names .Columns}} FROM {{.Name}} WHERE NOT {{template "origin expired"}}
{{end}}

{{define "forget retained"}}
DELETE FROM {{.Name}} WHERE NOT {{template "origin expired"}}
{{end}}

{{define "ask to republish"}}
UPDATE pgweir.jobs SET republish = started WHERE name = $1
{{end}}

{{define "key indexes"}}
SELECT relname FROM pg_index JOIN pg_class ON pg_class.oid = indexrelid WHERE indrelid = to_regclass($1) AND relname ~ '_key_[0-9a-f]{8}$'
{{end}}

{{define "create key index"}}
CREATE INDEX {{ident .Index}} ON {{.Name}} ({{.Table.HeldKey .Bare}}, pgweir_end)
{{end}}

{{define "rivals"}}
-- For each key and window: the newest row that has the key in the result table,
-- and in that window the newest row of each spelling.
SELECT pgweir_place, found.* FROM (SELECT {{unnest 1 .Given}}) AS wanted,
LATERAL (
    (SELECT true, {{names .Columns}} FROM {{.Name}} AS written
     WHERE ({{.Table.HeldKey "written"}}) = ({{.Table.HeldKey "wanted"}})
     ORDER BY pgweir_end DESC, pgweir_start DESC, pgweir_stage DESC, pgweir_hash DESC, written::text COLLATE "C" DESC
     LIMIT 1)
    UNION ALL
    (SELECT DISTINCT ON ({{names .Keys}}) false, {{names .Columns}} FROM {{.Name}} AS written
     WHERE ({{.Table.HeldKey "written"}}) = ({{.Table.HeldKey "wanted"}})
       AND written.pgweir_end = wanted.pgweir_end AND written.pgweir_start = wanted.pgweir_start
     ORDER BY {{names .Keys}}, pgweir_stage DESC, pgweir_hash DESC)
) AS found
{{end}}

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
