WITH {{range $i, $insert := .}}{{if $i}}, {{end}}written_{{$i}} AS ({{$insert}}){{end}}
SELECT
