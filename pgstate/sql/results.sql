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
SELECT attname, base.oid, format_type(atttypid, atttypmod), own.typcategory::text,
       (attnotnull OR own.typnotnull) AND NOT atthasdef AND attidentity = '' AND own.typdefault IS NULL,
       attidentity = 'a', attgenerated <> '', atthasdef,
       EXISTS (SELECT FROM pg_index WHERE indrelid = attrelid AND indisprimary AND attnum = ANY (indkey)),
       ARRAY(SELECT needed FROM unnest($2::text[]) AS needed WHERE NOT
           CASE needed WHEN 'DELETE' THEN has_table_privilege(attrelid, needed) ELSE has_column_privilege(attrelid, attnum, needed) END),
       base.typname::text, format_type(base.oid, greatest(atttypmod, own.typtypmod)), greatest(atttypmod, own.typtypmod),
       coalesce((SELECT oid::regcollation::text FROM pg_collation WHERE oid = attcollation AND NOT collisdeterministic), '')
FROM pg_attribute
JOIN pg_type AS own ON own.oid = atttypid
JOIN pg_type AS base ON base.oid = coalesce(nullif(own.typbasetype, 0), atttypid)
WHERE attrelid = $1 AND attnum > 0 AND NOT attisdropped
ORDER BY attnum
{{end}}

{{define "read foreign keys"}}
SELECT coalesce(pg_partition_root(confrelid), confrelid)::oid, confrelid::regclass::text,
       ARRAY(SELECT attname::text FROM unnest(conkey) WITH ORDINALITY AS k (attnum, place) JOIN pg_attribute USING (attnum)
             WHERE attrelid = conrelid ORDER BY place),
       ARRAY(SELECT attname::text FROM unnest(confkey) WITH ORDINALITY AS k (attnum, place) JOIN pg_attribute USING (attnum)
             WHERE attrelid = confrelid ORDER BY place),
       has_table_privilege(confrelid, 'SELECT') AND has_schema_privilege((SELECT relnamespace FROM pg_class WHERE oid = confrelid), 'USAGE')
FROM pg_constraint
WHERE contype = 'f' AND conparentid = 0 AND conrelid IN (SELECT $1::oid UNION SELECT relid FROM pg_partition_tree($1::oid))
ORDER BY conname
{{end}}

{{define "deletes cascade"}}
SELECT EXISTS (SELECT FROM pg_constraint WHERE contype = 'f' AND confdeltype NOT IN ('a', 'r')
               AND confrelid IN (SELECT $1::oid UNION SELECT relid FROM pg_partition_tree($1::oid)))
{{end}}

{{define "rewrites rows"}}
-- The bits of tgtype mean FOR EACH ROW, BEFORE and INSERT.
SELECT EXISTS (SELECT FROM pg_trigger WHERE tgtype & 7 = 7
               AND tgrelid IN (SELECT $1::oid UNION SELECT relid FROM pg_partition_tree($1::oid)))
{{end}}

{{define "lacks identity" -}}
(relreplident <> 'f' AND NOT EXISTS (
    SELECT FROM pg_index WHERE indrelid = pg_class.oid AND (indisreplident OR relreplident = 'd' AND indisprimary AND indimmediate)))
{{- end}}

{{define "created without identity"}}
-- A job records a result table in the transaction that creates it, and the table's
-- row type is left alone by nearly every later change.
SELECT EXISTS (
    SELECT FROM pg_class
    JOIN pg_namespace ON pg_namespace.oid = relnamespace
    JOIN pg_type ON pg_type.oid = reltype
    JOIN pgweir.result_tables AS recorded ON table_schema = nspname AND table_name = relname
    WHERE pg_class.oid = $1 AND recorded.xmin = pg_type.xmin AND relreplident = 'd' AND pg_has_role(relowner, 'USAGE')
      AND {{template "lacks identity"}})
{{end}}

{{define "published without identity"}}
SELECT nspname, relname FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
WHERE pg_class.oid IN (SELECT $1::oid UNION SELECT relid FROM pg_partition_tree($1::oid)) AND relkind = 'r'
  AND {{template "lacks identity"}}
  AND EXISTS (
      SELECT FROM pg_publication, pg_get_publication_tables(pubname::text) AS published
      WHERE (pubupdate OR pubdelete) AND (published.relid = pg_class.oid OR published.relid IN (SELECT pg_partition_ancestors(pg_class.oid))))
ORDER BY 1, 2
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
{{- if not .Keys}}
ALTER TABLE {{.Name}} REPLICA IDENTITY FULL;
{{- end}}
{{- range .Indexes}}
CREATE INDEX ON {{$.Name}} ({{names .}});
{{- end}}
{{end}}

{{define "new values"}}
{{- range $i, $c := .Columns}}{{if $i}}, {{end}}{{if .Parsed}}{{stored "new" .}}{{else}}new.{{ident .Name}}{{end}}{{end}}
{{- end}}

{{define "returning"}}
{{- if .Returning}}
RETURNING {{range $i, $c := .Columns}}{{if $i}}, {{end}}result.{{ident .Name}}::{{.Type.Name}}{{end}}
{{- end}}
{{- end}}

{{define "insert"}}
INSERT INTO {{.Name}} AS result ({{names .Columns}})
SELECT {{template "new values" .}}
FROM (SELECT {{.Source}}) AS new
{{- if .Keys}}
ON CONFLICT ({{names .Keys}}) DO
{{- if .Partials}} UPDATE SET {{range $i, $c := .Partials}}{{if $i}}, {{end}}{{ident .Name}} = excluded.{{ident .Name}}{{end}}
{{- else}} NOTHING{{end}}
{{- end}}{{template "returning" .}}
{{end}}

{{define "delete by key"}}
DELETE FROM {{.Name}} AS result USING (SELECT {{.Source}}) AS old
WHERE {{range $i, $c := .Keys}}{{if $i}} AND {{end}}result.{{ident .Name}} = {{stored "old" .}}{{end}}{{template "uncut" .Keys}}
{{- template "returning" .}}
{{end}}

{{define "move"}}
-- The count makes all rows go before the first comes back.
WITH moved AS (
    {{- template "delete by key" .}}
    RETURNING old.*{{range .Others}}, result.{{ident .Name}}{{end}}
)
INSERT INTO {{.Name}} ({{names (concat .Columns .Others)}}) OVERRIDING SYSTEM VALUE
SELECT {{template "new values" .}}{{range .Others}}, new.{{ident .Name}}{{end}}
FROM moved AS new WHERE (SELECT count(*) FROM moved) > 0
{{end}}

{{define "identify keys"}}
SELECT pgweir_place{{range .KeyColumns}}, {{.Fold}}(first_value({{.Held "given"}}) OVER same){{end}}
FROM (SELECT {{.Source}}) AS given
WINDOW same AS (PARTITION BY {{.HeldKey "given"}})
{{end}}

{{define "written since"}}
-- A row that is so old that transaction ids have wrapped around may have a negative age.
SELECT pgweir_place FROM (SELECT {{.Source}}) AS given JOIN {{.Name}} AS result
ON {{range .KeyColumns}}result.{{ident .Name}} = {{.Held "given"}} AND {{end}}age(result.xmin) BETWEEN 0 AND age(pgweir_transaction::text::xid)
{{end}}

{{define "find hopeless"}}
WITH {{range $i, $g := .Groups}}{{if $i}}, {{end}}rows_{{$i}} AS MATERIALIZED (SELECT {{.Source}}){{end}}
SELECT 0, 0 WHERE false{{range .Checks}}
UNION ALL {{.}}{{end}}
{{end}}

{{define "write together"}}
WITH {{range $i, $insert := .}}{{if $i}}, {{end}}written_{{$i}} AS ({{$insert}}){{end}}
SELECT
{{end}}

{{/* A CAST cuts text that an INSERT refuses as too long, and would find another's row. */}}
{{define "uncut"}}
{{- range .}}{{if and (eq .Type.Name "text") (ne .Stored "text") (not .Parsed)}}
    AND (length({{stored "old" .}}::text) < length(rtrim(old.{{ident .Name}}))) IS NOT TRUE
{{- end}}{{end}}
{{- end}}

{{define "retract"}}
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
