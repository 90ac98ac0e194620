{{/* When to try again what has waited since some time. */}}
{{define "next try" -}}
now() + least(greatest((now() - {{.}}) / 2, interval '500 milliseconds'), interval '5 minutes')
{{- end}}
