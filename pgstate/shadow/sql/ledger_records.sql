SELECT row_number() OVER (ORDER BY pgweir_end, pgweir_start, pgweir_stage, pgweir_hash) AS place, key, value FROM {{.Name}} WHERE {{.Wanted}}
