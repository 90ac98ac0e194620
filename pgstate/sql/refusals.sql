{{/* The result rows that a stage could not compute or store. */}}

{{define "clear refusals"}}
DELETE FROM pgweir.refused_rows
WHERE ctid = ANY (ARRAY(
    SELECT r.ctid
    FROM (SELECT DISTINCT * FROM unnest($2::integer[], $3::timestamp[], $4::timestamp[], $5::bigint[]) AS given (number, low, high, hash)) AS origin,
    LATERAL (
        SELECT ctid FROM pgweir.refused_rows
        WHERE job = $1 AND stage = number AND window_end = high AND window_start = low AND key_hash = hash OFFSET 0
    ) AS r))
{{end}}

{{define "refuse rows"}}
INSERT INTO pgweir.refused_rows (job, stage, insert_name, window_start, window_end, key_hash, key, reason, waiting_since, retry_at)
SELECT $1, stage, insert_name, low, high, hash, key, reason, CASE WHEN waits THEN now() END, CASE WHEN waits THEN {{template "next try" "now()"}} END
FROM unnest($2::integer[], $3::timestamp[], $4::timestamp[], $5::bigint[], $6::text[], $7::text[], $8::boolean[])
    AS r (stage, low, high, hash, key, reason, waits)
JOIN pgweir.stages ON job = $1 AND number = stage
ON CONFLICT DO NOTHING
{{end}}

{{/* When to try again what has waited since some time. */}}
{{define "next try" -}}
now() + least(greatest((now() - {{.}}) / 2, interval '500 milliseconds'), interval '5 minutes')
{{- end}}

{{define "read waiting"}}
SELECT (SELECT min(retry_at) <= now() FROM pgweir.refused_rows WHERE job = $1 AND retry_at IS NOT NULL) IS TRUE,
       (SELECT min(retry_at) <= now() FROM pgweir.dead_letters WHERE job = $1 AND retry_at IS NOT NULL) IS TRUE,
       (SELECT min(row_key) IS NOT NULL FROM pgweir.dead_letters WHERE job = $1 AND row_key IS NOT NULL AND NOT superseded)
{{end}}

{{define "read refusals"}}
DECLARE refusals NO SCROLL CURSOR FOR
SELECT window_start, window_end, key_hash, coalesce(min(waiting_since), now()) AT TIME ZONE 'UTC' FROM pgweir.refused_rows
WHERE job = $1 AND stage = $2 AND ($3 OR retry_at <= CASE WHEN $4 THEN 'infinity' ELSE now() END)
GROUP BY window_start, window_end, key_hash
{{end}}

{{define "put off refusals"}}
UPDATE pgweir.refused_rows SET waiting_since = since AT TIME ZONE 'UTC', retry_at = {{template "next try" "(since AT TIME ZONE 'UTC')"}}
FROM unnest($2::integer[], $3::timestamp[], $4::timestamp[], $5::bigint[], $6::timestamp[]) AS tried (number, low, high, hash, since)
WHERE job = $1 AND stage = number AND window_end = high AND window_start = low AND key_hash = hash AND retry_at IS NOT NULL
{{end}}

{{define "count refusals"}}
SELECT count(*) FROM pgweir.refused_rows WHERE job = $1
{{end}}
