{{define "bytes before" -}}
coalesce(sum(coalesce(octet_length(payload), 0)) OVER (ORDER BY id ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING), 0) AS bytes_before
{{- end}}

{{define "record columns" -}}
id, source, topic, partition, record_offset, part, record_time, key, payload, header_keys, header_values
{{- end}}

{{/* The INSERTs and reasons of a row that is named letter. */}}
{{define "outcomes" -}}
pgweir.outcomes(letter.insert_name, letter.reason, letter.other_inserts, letter.other_reasons) AS outcome
{{- end}}

{{/* These two are a Filter, with the parameters of Selection.arguments. */}}
{{define "record matches" -}}
letter.job = $1
AND ($2::interval = '0' OR now() - letter.set_aside_at > $2)
AND ($3::interval = '0' OR now() - letter.set_aside_at < $3)
AND ($4::bigint[] IS NULL OR letter.id = ANY ($4))
{{- end}}

{{define "outcome matches" -}}
(($5::text = '' OR outcome.insert_name = $5) AND ($6::text = '%%' OR outcome.reason ILIKE $6))
{{- end}}
