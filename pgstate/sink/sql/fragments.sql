{{define "origin expired" -}}
tsrange(pgweir_start, pgweir_end) <@ (SELECT expired FROM pgweir.stages WHERE job = $1 AND number = pgweir_stage)
{{- end}}

{{define "refusals of origins"}}
    SELECT r.ctid
    FROM (SELECT DISTINCT * FROM unnest($2::integer[], $3::timestamp[], $4::timestamp[], $5::bigint[]) AS given (number, low, high, hash)) AS origin,
    LATERAL (
        SELECT ctid FROM pgweir.refused_rows
        WHERE job = $1 AND stage = number AND window_end = high AND window_start = low AND key_hash = hash OFFSET 0
    ) AS r
{{- end}}
