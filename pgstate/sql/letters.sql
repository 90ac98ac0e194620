{{/* Dead letters, as replay reads them. */}}

{{define "read letters"}}
SELECT id, insert_name, source, topic, partition, record_offset, part, record_time, key, payload, header_keys, header_values
FROM (
    SELECT *, sum(coalesce(octet_length(payload), 0)) OVER (ORDER BY id ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS bytes_before
    FROM (SELECT * FROM pgweir.dead_letters WHERE job = $1 AND id > $2 AND id <= $3 ORDER BY id LIMIT 5000) AS page
) AS page
WHERE coalesce(bytes_before, 0) < 4000000
ORDER BY id
{{end}}

{{define "last letter"}}
SELECT coalesce(max(id), 0) FROM pgweir.dead_letters WHERE job = $1
{{end}}

{{define "delete letters"}}
DELETE FROM pgweir.dead_letters WHERE job = $1 AND id = ANY ($2)
{{end}}
