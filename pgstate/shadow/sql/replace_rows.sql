{{/* Rows are compared as text, which every type has. */}}
{{define "text of result"}}ROW({{range $i, $c := .Columns}}{{if $i}}, {{end}}result.{{ident .Name}}{{end}})::text COLLATE "C"{{end}}
{{define "text of shadow"}}ROW({{range $i, $c := .Columns}}{{if $i}}, {{end}}shadow.{{ident .Name}}{{end}})::text COLLATE "C"{{end}}
{{define "same key"}}{{range $i, $c := .Keys}}{{if $i}} AND {{end}}result.{{ident .Name}} = shadow.{{ident .Name}}{{end}}{{end}}
-- In one statement, foreign keys among the tables are checked when all have their new rows. Each
-- write first counts the one before, so that a unique value is given up before it is taken.
WITH {{range $n, $table := .}}{{if $n}},{{end}}
{{- if .Keys}}
deleted{{$n}} AS (
    DELETE FROM {{.Name}} AS result
    WHERE {{.Deletes}} AND {{.Replaced}} AND NOT EXISTS (SELECT FROM {{.Shadow}} AS shadow WHERE {{template "same key" .}})
    RETURNING 1
), updated{{$n}} AS (
    UPDATE {{.Name}} AS result SET {{range $i, $c := .Columns}}{{if $i}}, {{end}}{{ident .Name}} = shadow.{{ident .Name}}{{end}}
    FROM {{.Shadow}} AS shadow
    WHERE {{template "same key" .}} AND {{template "text of result" .}} <> {{template "text of shadow" .}}
      AND (SELECT count(*) FROM deleted{{$n}}) >= 0
    RETURNING 1
), inserted{{$n}} AS (
    INSERT INTO {{.Name}} ({{names .Columns}})
    SELECT {{names .Columns}} FROM {{.Shadow}} AS shadow
    WHERE NOT EXISTS (SELECT FROM {{.Name}} AS result WHERE {{template "same key" .}}) AND (SELECT count(*) FROM updated{{$n}}) >= 0
    RETURNING 1
)
{{- else}}
differing{{$n}} AS (
    SELECT old.part, old.place AS old_place, new.place AS new_place
    FROM (
        SELECT *, row_number() OVER (PARTITION BY spelling) AS copy
        FROM (SELECT tableoid AS part, ctid AS place, {{template "text of result" .}} AS spelling FROM {{.Name}} AS result WHERE {{.Replaced}}) AS spelt
    ) AS old
    FULL JOIN (
        SELECT *, row_number() OVER (PARTITION BY spelling) AS copy
        FROM (SELECT ctid AS place, {{template "text of shadow" .}} AS spelling FROM {{.Shadow}} AS shadow) AS spelt
    ) AS new USING (spelling, copy)
    WHERE old.place IS NULL OR new.place IS NULL
), deleted{{$n}} AS (
    DELETE FROM {{.Name}} AS result
    WHERE {{.Deletes}} AND (result.tableoid, result.ctid) IN (SELECT part, old_place FROM differing{{$n}})
    RETURNING 1
), updated{{$n}} AS (
    SELECT WHERE false
), inserted{{$n}} AS (
    INSERT INTO {{.Name}} ({{names .Columns}})
    SELECT {{names .Columns}} FROM {{.Shadow}} AS shadow
    WHERE shadow.ctid IN (SELECT new_place FROM differing{{$n}}) AND (SELECT count(*) FROM deleted{{$n}}) >= 0
    RETURNING 1
)
{{- end}}
{{- end}}
SELECT 0{{range $n, $table := .}} + (SELECT count(*) FROM inserted{{$n}}){{end}},
       0{{range $n, $table := .}} + (SELECT count(*) FROM updated{{$n}}){{end}},
       0{{range $n, $table := .}} + (SELECT count(*) FROM deleted{{$n}}){{end}}
