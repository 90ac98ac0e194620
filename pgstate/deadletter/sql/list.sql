SELECT id, source, topic, partition, record_offset, record_time, set_aside_at,
       (SELECT jsonb_agg(outcome) FROM {{template "outcomes"}} WHERE {{template "outcome matches"}}),
       pgweir.readable(key), pgweir.readable(payload),
       to_jsonb(ARRAY(SELECT jsonb_build_object('key', pgweir.readable(name), 'value', pgweir.readable(content))
                      FROM unnest(header_keys, header_values) AS header (name, content)))
FROM (
    SELECT * FROM pgweir.{{.Table}} AS letter
    WHERE {{template "record matches"}} AND id < $7 AND EXISTS (SELECT FROM {{template "outcomes"}} WHERE {{template "outcome matches"}})
    ORDER BY id DESC LIMIT $8
) AS letter
ORDER BY id DESC
