{{/* What status, the page and try read. Rows come as JSON, whose times don't depend on DateStyle. */}}

{{define "observe"}}
BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
SET LOCAL jit = off; SET LOCAL TimeZone = 'UTC'; SET LOCAL DateStyle = 'ISO'; SET LOCAL extra_float_digits = 1;
SET LOCAL bytea_output = 'hex';
-- With stale statistics, a bitmap scan would read all of a job's dead letters to find the newest.
SET LOCAL enable_bitmapscan = off
{{end}}

{{define "status"}}
SELECT to_jsonb(s) || jsonb_build_object(
    'partitions', ARRAY(SELECT p FROM pgweir.partitions AS p WHERE job = s.job ORDER BY source, topic, partition),
    'stages', ARRAY(SELECT st FROM pgweir.stage_status AS st WHERE job = s.job ORDER BY stage),
    'slots', ARRAY(
        SELECT jsonb_build_object('name', slot_name, 'active', active, 'retained_bytes', coalesce(greatest(0,
            CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn() ELSE pg_current_wal_lsn() END - restart_lsn), 0))
        FROM pg_replication_slots
        WHERE starts_with(slot_name, (SELECT 'pgweir_' || replace(uuid::text, '-', '') || '_' FROM pgweir.jobs WHERE name = s.job))
           OR slot_name::text IN (SELECT slot_name::text FROM pgweir.replication_slots WHERE job = s.job)
        ORDER BY slot_name))
FROM pgweir.status AS s WHERE job = $1
{{end}}

{{define "timelines"}}
-- The slices on both sides of the watermark, however far ahead a stray event is.
SELECT jsonb_build_object('stage', number, 'slices', ARRAY(
    SELECT jsonb_build_object('start', slice_start, 'end', slice_start + length, 'rows', row_count, 'state',
        CASE WHEN corrected THEN 'corrected' WHEN slice_start + length <= done THEN 'published' ELSE 'open' END)
    FROM ((SELECT * FROM pgweir.slices WHERE job = $1 AND stage = number AND slice_start <= mark ORDER BY slice_start DESC LIMIT 24)
          UNION ALL
          (SELECT * FROM pgweir.slices WHERE job = $1 AND stage = number AND slice_start > mark ORDER BY slice_start LIMIT 8)) AS near
    ORDER BY slice_start))
FROM pgweir.stages,
LATERAL (
    SELECT coalesce(watermark, '-infinity') AS mark,
           CASE WHEN on_update THEN watermark + interval '1 millisecond' ELSE published_to END AS done,
           CASE kind WHEN 'HOP' THEN gcd(extract(epoch FROM window_size), extract(epoch FROM window_step))::float8 * interval '1 second'
                     WHEN 'CUMULATE' THEN window_step
                     WHEN 'SESSION' THEN greatest(window_size, interval '1 second')
                     ELSE window_size END AS length
) AS t
WHERE job = $1 AND kind <> 'no window' AND number = ANY ($2)
ORDER BY number
{{end}}

{{define "newest letters"}}
SELECT jsonb_build_object('insert_name', insert_name, 'topic', topic, 'partition', partition, 'record_offset', record_offset,
    'reason', reason, 'key', left(key, 100), 'payload', left(payload, 400))
FROM pgweir.dead_letters_text WHERE job = $1 ORDER BY id DESC LIMIT $2
{{end}}

{{define "first set aside"}}
SELECT to_jsonb(a) FROM (
    SELECT DISTINCT topic, record_offset, reason, late FROM (
        (SELECT topic, record_offset, reason, false AS late FROM pgweir.dead_letters ORDER BY 1, 2 LIMIT $1)
        UNION ALL
        (SELECT topic, record_offset, reason, true FROM pgweir.late_events ORDER BY 1, 2 LIMIT $1)) AS letters
    ORDER BY 1, 2, 3
) AS a
{{end}}

{{define "first refusals"}}
SELECT concat_ws(' ', insert_name || ':',
    CASE WHEN isfinite(window_start) THEN 'window ' || pgweir.spell(window_start, NULL) END, 'key ' || nullif(key, '')) || ': ' || reason
FROM pgweir.refused_rows ORDER BY stage, window_end, key LIMIT $1
{{end}}

{{define "null columns"}}
SELECT jsonb_build_object('source', name, 'columns', null_columns) FROM pgweir.sources ORDER BY name
{{end}}

{{define "time index"}}
-- The columns of an index that begins with a time: the cheap way to the newest rows.
SELECT ARRAY(SELECT attname::text FROM unnest(indkey[0:indnkeyatts - 1]) WITH ORDINALITY AS k (attnum, place)
             JOIN pg_attribute USING (attnum) WHERE attrelid = indrelid ORDER BY place)
FROM pg_index
JOIN pg_class ON pg_class.oid = indexrelid
JOIN pg_am ON pg_am.oid = relam
JOIN pg_attribute ON attrelid = indrelid AND attnum = indkey[0]
WHERE indrelid = $1 AND indisvalid AND indpred IS NULL AND indexprs IS NULL AND amname = 'btree' AND 0 = ALL (indoption::int2[])
  AND atttypid IN ('timestamp'::regtype, 'timestamptz'::regtype, 'date'::regtype)
ORDER BY indisprimary DESC LIMIT 1
{{end}}

{{define "cells" -}}
ARRAY[{{range $i, $c := .Columns}}{{if $i}}, {{end}}left({{if .Array}}to_json(t.{{ident .Name}}){{else}}t.{{ident .Name}}{{end}}::text, $1){{end}}]
{{- end}}

{{define "newest rows"}}
{{- if .Order}}
SELECT {{template "cells" .}} FROM {{.Name}} AS t
ORDER BY {{range $i, $c := .Order}}{{if $i}}, {{end}}t.{{ident .}} DESC{{end}} LIMIT $2
{{- else}}
-- Without such an index, the rows in the table's last pages are the newest in all likelihood.
-- From Postgres 16, a bulk load can leave up to 64 empty pages after them.
SELECT {{template "cells" .}} FROM (
    SELECT ctid AS pgweir_place, * FROM {{.Name}}
    WHERE ctid >= (SELECT format('(%s,0)', greatest(pg_relation_size({{literal .Name}}) / current_setting('block_size')::integer - 80, 0))::tid)
      AND ctid < '(4294967295,0)'
    LIMIT 25000 -- more than those pages hold; it is for partitioned tables, which have no size
) AS t ORDER BY pgweir_place DESC LIMIT $2
{{- end}}
{{end}}

{{define "all rows"}}
SELECT {{template "cells" .}} FROM {{.Name}} AS t
ORDER BY {{range .Order}}t.{{ident .}}, {{end}}t.ctid
{{end}}

{{define "create scratch"}}
CREATE DATABASE {{ident .}} TEMPLATE template0 ENCODING 'UTF8' LOCALE 'C'
{{end}}

{{define "drop scratch"}}
DROP DATABASE IF EXISTS {{ident .}} WITH (FORCE)
{{end}}
