{{/* The result rows that a stage could not compute or store. */}}

{{define "clear refusals"}}
DELETE FROM pgweir.refused_rows
WHERE ctid = ANY (ARRAY(
    SELECT r.ctid
    FROM (SELECT DISTINCT * FROM unnest($3::timestamp[], $4::timestamp[], $5::bigint[]) AS given (low, high, hash)) AS origin,
    LATERAL (
        SELECT ctid FROM pgweir.refused_rows
        WHERE job = $1 AND stage = $2 AND window_end = high AND window_start = low AND key_hash = hash OFFSET 0
    ) AS r))
{{end}}

{{define "refuse rows"}}
INSERT INTO pgweir.refused_rows (job, stage, insert_name, window_start, window_end, key_hash, key, reason)
SELECT $1, stage, insert_name, low, high, hash, key, reason
FROM unnest($2::integer[], $3::timestamp[], $4::timestamp[], $5::bigint[], $6::text[], $7::text[]) AS r (stage, low, high, hash, key, reason)
JOIN pgweir.stages ON job = $1 AND number = stage
ON CONFLICT DO NOTHING
{{end}}

{{define "read refusals"}}
DECLARE refusals NO SCROLL CURSOR FOR
SELECT DISTINCT window_start, window_end, key_hash FROM pgweir.refused_rows WHERE job = $1 AND stage = $2
{{end}}

{{define "count refusals"}}
SELECT count(*) FROM pgweir.refused_rows WHERE job = $1
{{end}}
