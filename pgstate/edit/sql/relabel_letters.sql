WITH renamed AS (SELECT * FROM unnest($2::text[], $3::text[], $4::boolean[]) AS renamed (old_name, new_name, reread)),
     remaining AS (
         SELECT id, array_agg(new_name ORDER BY place) AS names, array_agg(outcome.reason ORDER BY place) AS reasons
         FROM pgweir.{{.}} AS letter,
              pgweir.outcomes(letter.insert_name, letter.reason, other_inserts, other_reasons) WITH ORDINALITY AS outcome (name, reason, place)
         JOIN renamed ON old_name = outcome.name
         WHERE job = $1 AND NOT (reread AND EXISTS (
             SELECT FROM pgweir.offsets AS shadow
             WHERE shadow.job = $5 AND shadow.topic = letter.topic AND shadow.partition = letter.partition AND shadow.first_offset <= record_offset))
         GROUP BY id),
     dropped AS (DELETE FROM pgweir.{{.}} AS letter WHERE job = $1 AND NOT EXISTS (SELECT FROM remaining WHERE remaining.id = letter.id))
UPDATE pgweir.{{.}} AS letter
SET insert_name = names[1], reason = reasons[1], other_inserts = nullif(names[2:], '{}'), other_reasons = nullif(reasons[2:], '{}')
{{- if eq . "dead_letters"}},
    (waiting_inserts, retry_at) = (
        SELECT array_agg(new_name), CASE WHEN count(*) > 0 THEN retry_at END FROM renamed WHERE old_name = ANY (waiting_inserts) AND new_name = ANY (names))
{{- end}}
FROM remaining
WHERE job = $1 AND letter.id = remaining.id AND names <> insert_name || other_inserts
