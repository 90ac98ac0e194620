-- In one statement, foreign keys among the tables are checked when all are empty.
WITH {{range $i, $table := .}}{{if $i}}, {{end}}emptied{{$i}} AS (DELETE FROM {{$table}}){{end}} SELECT
