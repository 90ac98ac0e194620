ALTER TABLE {{.Name}} DROP CONSTRAINT {{ident .Constraint}}, REPLICA IDENTITY FULL;
{{- range .Key}}
ALTER TABLE {{$.Name}} ALTER COLUMN {{ident .}} DROP NOT NULL;
{{- end}}
