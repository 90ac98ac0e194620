{{/* Dead letters, as replay reads them. */}}

{{define "letter columns" -}}
id, insert_name, source, topic, partition, record_offset, part, record_time, key, payload, header_keys, header_values
{{- end}}

{{define "bytes before" -}}
coalesce(sum(coalesce(octet_length(payload), 0)) OVER (ORDER BY id ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING), 0) AS bytes_before
{{- end}}

{{define "read letters"}}
SELECT {{template "letter columns"}}
FROM (
    SELECT *, {{template "bytes before"}}
    FROM (SELECT * FROM pgweir.dead_letters WHERE job = $1 AND id > $2 AND id <= $3 ORDER BY id LIMIT 5000) AS page
) AS page
WHERE bytes_before < 4000000
ORDER BY id
{{end}}

{{define "claim letters"}}
-- A letter that is locked is in another instance's commit.
WITH page AS (
    SELECT id, payload FROM pgweir.dead_letters
    WHERE job = $1 AND id > $2 AND retry_at <= CASE WHEN $3 THEN 'infinity' ELSE now() END
    ORDER BY id LIMIT 5000 FOR UPDATE SKIP LOCKED
), claimed AS (
    UPDATE pgweir.dead_letters SET retry_at = {{template "next try" "set_aside_at"}}
    WHERE job = $1 AND id = ANY (ARRAY(SELECT id FROM (SELECT id, {{template "bytes before"}} FROM page) AS sized WHERE bytes_before < 4000000))
    RETURNING {{template "letter columns"}}
)
SELECT * FROM claimed ORDER BY id
{{end}}

{{define "supersede letters"}}
UPDATE pgweir.dead_letters SET superseded = true
WHERE ctid = ANY (ARRAY(
    SELECT found.ctid FROM unnest($2::bigint[], $3::bigint[]) AS written (hash, before),
    LATERAL (SELECT ctid, id FROM pgweir.dead_letters WHERE job = $1 AND row_key = hash AND NOT superseded OFFSET 0) AS found
    WHERE found.id < before))
{{end}}

{{define "last letter"}}
SELECT coalesce(max(id), 0) FROM pgweir.dead_letters WHERE job = $1
{{end}}

{{define "delete letters"}}
DELETE FROM pgweir.dead_letters WHERE job = $1 AND id = ANY ($2)
RETURNING id, set_aside_at, retry_at, row_key, superseded, transaction_id
{{end}}
