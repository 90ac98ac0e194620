CREATE TABLE {{.Name}} (
{{- range $i, $c := .Columns}}{{if $i}},{{end}}
    {{ident .Name}} {{.Stored}}
{{- end}}
{{- if .Keys}},
    PRIMARY KEY ({{names .Keys}})
{{- end}}
){{if lt .Fillfactor 100}} WITH (fillfactor = {{.Fillfactor}}){{end}};
{{- if not .Keys}}
ALTER TABLE {{.Name}} REPLICA IDENTITY FULL;
{{- end}}
{{- range .Indexes}}
CREATE INDEX ON {{$.Name}} ({{range $i, $c := .}}{{if $i}}, {{end}}{{if .IndexedByPrefix}}{{prefix (ident .Name)}}{{else}}{{ident .Name}}{{end}}{{end}});
{{- end}}
