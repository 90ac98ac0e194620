SELECT ARRAY[{{range $i, $c := .Columns}}{{if $i}}, {{end}}{{.Text}}{{end}}] FROM {{.Name}} AS t
ORDER BY {{range .Order}}t.{{ident .}}, {{end}}t.ctid
