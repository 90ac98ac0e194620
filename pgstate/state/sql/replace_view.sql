-- Postgres replaces a view only if every column keeps its type and collation.
CREATE OR REPLACE VIEW {{.Name}} AS
SELECT {{range $i, $c := .Stored}}{{if $i}}, {{end}}{{ident .Name}}::{{.Type}}{{with .Collation}} COLLATE {{.}}{{end}} AS {{ident .Name}}{{end}}
FROM ({{.Query}}) AS open_windows
