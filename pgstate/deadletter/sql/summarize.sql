-- Equal rows are counted first, so that a flood's one reason is taken apart only once.
WITH alike AS MATERIALIZED (
    SELECT insert_name, reason, other_inserts, other_reasons, count(*) AS records, min(set_aside_at) AS oldest, max(set_aside_at) AS newest
    FROM pgweir.{{.Table}} AS letter WHERE {{template "record matches"}}
    GROUP BY 1, 2, 3, 4
), reasons AS (
    SELECT kind.reason, kind.inserts, sum(records) AS records, min(oldest) AS oldest, max(newest) AS newest
    FROM alike AS letter, LATERAL (
        SELECT regexp_replace(pgweir.without_values(outcome.reason), '(?<=\mbyte )[0-9]+|(?<=\mafter )[0-9]+(?= byte)', '...', 'g') AS reason,
               array_agg(outcome.insert_name ORDER BY outcome.insert_name) AS inserts
        FROM {{template "outcomes"}} WHERE {{template "outcome matches"}}
        GROUP BY 1
    ) AS kind
    GROUP BY 1, 2
), shown AS (
    SELECT * FROM reasons ORDER BY records DESC, reason, inserts LIMIT nullif($7::bigint, 0)
)
SELECT jsonb_build_object(
    'records', (SELECT coalesce(sum(records), 0) FROM alike AS letter
                WHERE EXISTS (SELECT FROM {{template "outcomes"}} WHERE {{template "outcome matches"}})),
    'reasons', ARRAY(SELECT shown FROM shown ORDER BY records DESC, reason, inserts),
    'more_reasons', (SELECT count(*) FROM reasons) - (SELECT count(*) FROM shown))
