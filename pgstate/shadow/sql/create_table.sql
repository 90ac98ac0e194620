CREATE TABLE {{.Name}} (LIKE {{.Like}} INCLUDING CONSTRAINTS) WITH (fillfactor = {{.Fillfactor}});
{{- range .Drop}}
ALTER TABLE {{$.Name}} DROP COLUMN {{ident .}};
{{- end}}
{{- range .Nullable}}
ALTER TABLE {{$.Name}} ALTER COLUMN {{ident .}} DROP NOT NULL;
{{- end}}
{{- range .Add}}
ALTER TABLE {{$.Name}} ADD COLUMN {{ident .Name}} {{.Stored}};
{{- end}}
ALTER TABLE {{.Name}} {{if .Keys}}ADD PRIMARY KEY ({{names .Keys}}){{else}}REPLICA IDENTITY FULL{{end}};
{{- range .Indexes}}
CREATE INDEX ON {{$.Name}} ({{names .}});
{{- end}}
