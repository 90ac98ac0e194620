SELECT pgweir_place{{range .KeyColumns}}, {{.Fold}}(first_value({{.Held "given"}}) OVER same){{end}}
FROM (SELECT {{.Source}}) AS given
WINDOW same AS (PARTITION BY {{.HeldKey "given"}})
