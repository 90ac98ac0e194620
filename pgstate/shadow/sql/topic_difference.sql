DECLARE difference NO SCROLL CURSOR FOR
WITH old AS ({{.Old}}), new AS ({{.New}})
{{- if .Upsert}}
-- A key's last record counts. A new value that is NULL is a tombstone.
SELECT false, key, new.value
FROM (SELECT DISTINCT ON (key) * FROM old ORDER BY key, place DESC) AS old
FULL JOIN (SELECT DISTINCT ON (key) * FROM new ORDER BY key, place DESC) AS new USING (key)
WHERE old.value IS DISTINCT FROM new.value AND key IS NOT NULL
ORDER BY new.place
{{- else if .Changes}}
-- A change event adds its row or deletes it. One of the events that added a row stands for it.
SELECT surplus < 0, key, insertion
FROM (
    SELECT key, sum(side * weight) AS surplus, min(place) AS place,
           decode(coalesce(min(event) FILTER (WHERE weight > 0 AND side > 0), min(event) FILTER (WHERE weight > 0)), 'escape') AS insertion
    FROM (SELECT -1 AS side, * FROM old UNION ALL SELECT 1, * FROM new) AS records,
         encode(value, 'escape') AS event,
         LATERAL (SELECT CASE right(event, 9) WHEN '"op":"c"}' THEN 1 WHEN '"op":"d"}' THEN -1 ELSE 0 END AS weight) AS signed
    GROUP BY key, regexp_replace(event, '^\{("before":null,)?"(before|after)":|(,"after":null)?,"op":"[cd]"\}$', '', 'g') COLLATE "C"
) AS counted, generate_series(1, abs(surplus))
WHERE insertion IS NOT NULL
ORDER BY surplus > 0, place
{{- else}}
SELECT false, key, value FROM new ORDER BY place
{{- end}}
