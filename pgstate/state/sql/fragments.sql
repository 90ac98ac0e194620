{{define "ranges" -}}
unnest({{range $i, $c := .Bounds}}{{if $i}}, {{end}}${{add $i 1}}::{{.Type.Name}}[]{{end}})
    WITH ORDINALITY AS probe ({{range $i, $c := .Bounds}}pgweir_{{$i}}, {{end}}pgweir_range)
{{- end}}

{{define "in range" -}}
{{range $i, $c := .Equal}}{{if $i}} AND {{end}}{{ident .Name}} =
    {{- if and $.PinIndex (not $i)}} ANY (ARRAY[probe.pgweir_0]){{else}} probe.pgweir_{{$i}}{{end}}
{{- end}}
{{- with .Between}}{{if $.Equal}} AND {{end}}{{ident .Name}} BETWEEN probe.pgweir_{{len $.Equal}} AND probe.pgweir_{{add (len $.Equal) 1}}{{end}}
{{- end}}

{{define "slice"}}slice_start, reach_start, reach_end, row_count, value_count{{end}}
