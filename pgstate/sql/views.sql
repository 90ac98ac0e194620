{{/* The view of a stage's open windows. The data is an openView. */}}

{{define "open view"}}
CREATE VIEW {{.Name}} AS
SELECT {{if .Windowed}}{{.Bounds}}.window_start, {{.Bounds}}.window_end,{{end}}
    {{- range .State.Keys}} s.{{ident .Name}},{{end}}
    {{- range .Results}}
    {{.SQL}} AS {{ident .Name}},
    {{- end}}
    {{.Rows}} AS row_count
FROM {{.State.Name}} AS s
{{- if .Sliced}},
LATERAL (
    SELECT {{if .Cumulate}}date_bin({{interval .Size}}, e - interval '1 millisecond', {{.Origin}}){{else}}e - {{interval .Size}}{{end}} AS window_start,
           e AS window_end
    FROM generate_series(date_bin({{interval .Stride}}, s.slice_start, {{.Origin}} + {{interval .Size}}) + {{interval .Stride}},
                         s.slice_start + {{interval .Size}}, {{interval .Stride}}) AS e
) AS w
WHERE s.slice_start > {{template "closed" .}} - {{interval .Size}}
  AND w.window_start <= s.slice_start AND w.window_end > {{template "closed" .}}
  {{- if .Partial}} AND w.window_end >= s.first_window_end{{end}}
{{- else if .Windowed}}
WHERE s.window_end > {{template "closed" .}}
{{- end}}
GROUP BY {{if .Windowed}}{{.Bounds}}.window_start, {{.Bounds}}.window_end, {{end}}s.key_hash{{range .State.Keys}}, s.{{ident .Name}}{{end}}
HAVING {{.Rows}} > 0;
COMMENT ON VIEW {{.Name}} IS {{literal .Comment}};
{{- if .Windowed}}
COMMENT ON COLUMN {{.Name}}.window_start IS 'The window''s start.';
COMMENT ON COLUMN {{.Name}}.window_end IS 'The window''s end.';
{{- end}}
{{- range .State.Keys}}
COMMENT ON COLUMN {{$.Name}}.{{ident .Name}} IS {{literal .Comment}};
{{- end}}
{{- range .Results}}
COMMENT ON COLUMN {{$.Name}}.{{ident .Name}} IS 'The aggregate, over the events so far.';
{{- end}}
COMMENT ON COLUMN {{.Name}}.row_count IS 'How many rows the group holds so far.';
{{end}}

{{define "closed" -}}
(SELECT coalesce(watermark, '-infinity') + interval '1 millisecond' FROM pgweir.stages WHERE job = {{literal .Job}} AND number = {{.Number}})
{{- end}}

{{define "distinct in window" -}}
(SELECT {{.SQL}} FROM {{.Values.Name}} AS v WHERE
    {{- if .Session}} {{template "value of session" .Values}}
    {{- else}} v.slice_start >= w.window_start AND v.slice_start < w.window_end AND v.first_window_end <= w.window_end
        AND v.key_hash >> 31 = s.key_hash{{template "same key" .Values}}{{if .Retracts}} AND v.row_count > 0{{end}}
    {{- end}})
{{- end}}
