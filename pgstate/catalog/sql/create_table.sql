CREATE TABLE {{.Name}} (
{{- range $i, $c := .Columns}}{{if $i}},{{end}}
    {{ident .Name}} {{.Type.Name}}{{if eq .Type.Name "text"}} COLLATE "C"{{end}}
{{- end}}
) WITH (fillfactor = {{.Fillfactor}}, autovacuum_vacuum_scale_factor = 0.05, autovacuum_vacuum_threshold = 5000);
{{- with .ArrayColumns}}
-- Compressing arrays, or counting their elements for ANALYZE, would cost more than writing them.
ALTER TABLE {{$.Name}} SET (toast_tuple_target = 8160){{range .}}, ALTER {{ident .Name}} SET STATISTICS 0{{end}};
{{- end}}
ALTER TABLE {{.Name}} REPLICA IDENTITY FULL;
{{- range .Indexes}}
CREATE INDEX ON {{$.Name}} ({{names .}});
{{- end}}
COMMENT ON TABLE {{.Name}} IS {{literal .Comment}};
{{- range .Columns}}
COMMENT ON COLUMN {{$.Name}}.{{ident .Name}} IS {{literal .Comment}};
{{- end}}
