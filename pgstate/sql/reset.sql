{{/* What reset looks at, empties and forgets. */}}

{{define "counted partitions"}}
SELECT source, brokers, topic, partition, topic_id, first_offset, next_offset, landmark_offset, landmark_checksum
FROM pgweir.offsets
JOIN pgweir.partitions USING (job, source, topic, partition)
JOIN pgweir.sources USING (job)
WHERE job = $1 AND sources.name = source AND unit = 'records' AND next_offset > first_offset
ORDER BY source, topic, partition
{{end}}

{{define "read result tables"}}
SELECT table_schema, table_name, keyed, had_rows,
       ARRAY(SELECT job FROM pgweir.result_tables AS other
             WHERE (other.table_schema, other.table_name) = (r.table_schema, r.table_name) AND other.job <> r.job ORDER BY job),
       relkind IN ('r', 'p') AND has_table_privilege(oid, 'TRUNCATE'), has_table_privilege(oid, 'DELETE'), current_user::text
FROM pgweir.result_tables AS r
JOIN pg_class ON oid = to_regclass(format('%I.%I', table_schema, table_name))
WHERE job = $1
ORDER BY table_schema, table_name
{{end}}

{{define "references from outside"}}
-- The foreign keys from other tables to those in $1, each with the rows that use it.
SELECT conrelid::regclass::text, confrelid::regclass::text,
       format('%s WHERE (%s) IS NOT NULL', conrelid::regclass,
              (SELECT string_agg(quote_ident(attname), ', ') FROM pg_attribute WHERE attrelid = conrelid AND attnum = ANY (conkey)))
FROM pg_constraint
WHERE contype = 'f' AND conparentid = 0 AND confrelid = ANY ($1::text[]::regclass[]) AND conrelid <> ALL ($1::text[]::regclass[])
ORDER BY 1, 2
{{end}}

{{define "truncate tables"}}
TRUNCATE {{range $i, $table := .}}{{if $i}}, {{end}}{{$table}}{{end}}
{{end}}

{{define "delete all rows"}}
-- In one statement, foreign keys among the tables are checked when all are empty.
WITH {{range $i, $table := .}}{{if $i}}, {{end}}emptied{{$i}} AS (DELETE FROM {{$table}}){{end}} SELECT
{{end}}

{{define "own tables"}}
-- A prefix holds only letters, digits and underscores.
SELECT relname, relkind = 'v' FROM pg_class
WHERE relnamespace = 'pgweir'::regnamespace AND relkind IN ('r', 'v') AND relname ~ ('^' || $1 || '_[qr][0-9]+_[a-z]+[0-9]*$')
{{end}}

{{define "forget job"}}
WITH sources AS (DELETE FROM pgweir.sources WHERE job = $1),
     result_tables AS (DELETE FROM pgweir.result_tables WHERE job = $1),
     offsets AS (DELETE FROM pgweir.offsets WHERE job = $1),
     gaps AS (DELETE FROM pgweir.gaps WHERE job = $1),
     stages AS (DELETE FROM pgweir.stages WHERE job = $1),
     slices AS (DELETE FROM pgweir.slices WHERE job = $1),
     dead_letters AS (DELETE FROM pgweir.dead_letters WHERE job = $1),
     late_events AS (DELETE FROM pgweir.late_events WHERE job = $1),
     refused_rows AS (DELETE FROM pgweir.refused_rows WHERE job = $1)
DELETE FROM pgweir.jobs WHERE name = $1
{{end}}
