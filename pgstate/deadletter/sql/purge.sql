-- Purges among the next $9 records with ids in ($7, $8], and returns the id that it has reached.
WITH page AS MATERIALIZED (
    SELECT job, id, insert_name, reason, other_inserts, other_reasons, set_aside_at FROM pgweir.{{.Table}}
    WHERE job = $1 AND id > $7 AND id <= $8 AND ($4::bigint[] IS NULL OR id = ANY ($4))
    ORDER BY id LIMIT $9
), selected AS MATERIALIZED (
    SELECT id, split.* FROM page AS letter, LATERAL (
        SELECT array_agg(outcome.insert_name) FILTER (WHERE matches) AS purged_inserts,
               array_agg(outcome.insert_name) FILTER (WHERE NOT matches) AS kept_inserts,
               array_agg(outcome.reason) FILTER (WHERE NOT matches) AS kept_reasons
        FROM {{template "outcomes"}}, LATERAL (SELECT {{template "outcome matches"}} AS matches) AS judged
    ) AS split
    WHERE {{template "record matches"}} AND purged_inserts IS NOT NULL
), deleted AS (
    DELETE FROM pgweir.{{.Table}} WHERE job = $1 AND id = ANY (ARRAY(SELECT id FROM selected WHERE kept_inserts IS NULL))
), narrowed AS (
    UPDATE pgweir.{{.Table}} AS letter
    SET insert_name = kept_inserts[1], other_inserts = nullif(kept_inserts[2:], '{}'),
        reason = kept_reasons[1], other_reasons = CASE WHEN kept_reasons[1] <> ANY (kept_reasons) THEN kept_reasons[2:] END
        {{- if not .Late}},
        waiting_inserts = nullif(ARRAY(SELECT unnest(waiting_inserts) INTERSECT SELECT unnest(kept_inserts)), '{}'),
        retry_at = CASE WHEN waiting_inserts && kept_inserts THEN retry_at END
        {{- end}}
    FROM selected
    WHERE letter.job = $1 AND letter.id = selected.id AND kept_inserts IS NOT NULL
      AND letter.id > $7 AND letter.id <= (SELECT max(id) FROM page)
)
{{- if not .Late}}, forgotten AS (
    DELETE FROM pgweir.letter_keys USING selected
    WHERE job = $1 AND letter_id = selected.id AND insert_name = ANY (purged_inserts) AND kept_inserts IS NOT NULL
      AND letter_id > $7 AND letter_id <= (SELECT max(id) FROM page)
)
{{- end}}
SELECT (SELECT coalesce(max(id), $8) FROM page), count(*), count(kept_inserts) FROM selected
