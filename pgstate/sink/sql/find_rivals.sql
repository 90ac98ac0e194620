-- For each key and window: the newest row that has the key in the result table,
-- and in that window the newest row of each spelling.
SELECT pgweir_place, found.* FROM (SELECT {{unnest 1 .Given}}) AS wanted,
LATERAL (
    (SELECT true, {{names .Columns}} FROM {{.Name}} AS written
     WHERE ({{.Table.HeldKey "written"}}) = ({{.Table.HeldKey "wanted"}})
     ORDER BY pgweir_end DESC, pgweir_start DESC, pgweir_stage DESC, pgweir_hash DESC, written::text COLLATE "C" DESC
     LIMIT 1)
    UNION ALL
    (SELECT DISTINCT ON ({{names .Keys}}) false, {{names .Columns}} FROM {{.Name}} AS written
     WHERE ({{.Table.HeldKey "written"}}) = ({{.Table.HeldKey "wanted"}})
       AND written.pgweir_end = wanted.pgweir_end AND written.pgweir_start = wanted.pgweir_start
     ORDER BY {{names .Keys}}, pgweir_stage DESC, pgweir_hash DESC)
) AS found
