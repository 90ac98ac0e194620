SELECT probe.pgweir_place, found.* FROM unnest($1::tid[]) WITH ORDINALITY AS probe (pgweir_id, pgweir_place),
LATERAL (SELECT {{names .Columns}} FROM {{.Name}} WHERE ctid = probe.pgweir_id OFFSET 0) AS found
