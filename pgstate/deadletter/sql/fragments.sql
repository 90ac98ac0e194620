{{define "bytes before" -}}
coalesce(sum(coalesce(octet_length(payload), 0)) OVER (ORDER BY id ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING), 0) AS bytes_before
{{- end}}

{{define "letter columns" -}}
id, insert_name, source, topic, partition, record_offset, part, record_time, key, payload, header_keys, header_values
{{- end}}
