WITH {{range $i, $g := .Groups}}{{if $i}}, {{end}}rows_{{$i}} AS MATERIALIZED (SELECT {{.Source}}){{end}}
SELECT 0, 0 WHERE false{{range .Checks}}
UNION ALL {{.}}{{end}}
