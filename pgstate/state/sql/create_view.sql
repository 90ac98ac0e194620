CREATE VIEW {{.Name}} AS
{{.Query}};
COMMENT ON VIEW {{.Name}} IS {{literal .Comment}};
{{- range .Columns}}
COMMENT ON COLUMN {{$.Name}}.{{ident .Name}} IS {{literal .Comment}};
{{- end}}
