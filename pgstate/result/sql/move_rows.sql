-- The count makes all rows go before the first comes back.
WITH moved AS (
    {{- template "delete by key" .}}
    RETURNING old.*{{range .Others}}, result.{{ident .Name}}{{end}}
)
INSERT INTO {{.Name}} ({{names (concat .Columns .Others)}}) OVERRIDING SYSTEM VALUE
SELECT {{template "new values" .}}{{range .Others}}, new.{{ident .Name}}{{end}}
FROM moved AS new WHERE (SELECT count(*) FROM moved) > 0
