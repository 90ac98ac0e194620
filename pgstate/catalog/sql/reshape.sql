ALTER TABLE {{.Name}}
{{- range $i, $c := .Drop}}{{if $i}},{{end}} DROP COLUMN {{ident .Name}}{{end}}
{{- range $i, $c := .Add}}{{if or $i $.Drop}},{{end}} ADD COLUMN {{ident .Name}} {{.Type.Name}}{{end}}
{{- range $i, $c := .Retype}}{{if or $i $.Drop $.Add}},{{end}} ALTER COLUMN {{ident .Name}} TYPE {{.Type.Name}} USING {{ident .Name}}::{{.Type.Name}}{{end}};
{{- range .Add}}
COMMENT ON COLUMN {{$.Name}}.{{ident .Name}} IS {{literal .Comment}};
{{- end}}
