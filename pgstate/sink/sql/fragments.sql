{{define "origin expired" -}}
tsrange(pgweir_start, pgweir_end) <@ (SELECT expired FROM pgweir.stages WHERE job = $1 AND number = pgweir_stage)
{{- end}}
