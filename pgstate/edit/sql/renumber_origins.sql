WITH dropped AS (DELETE FROM {{.}} WHERE pgweir_stage <> ALL ($1::integer[]))
UPDATE {{.}} SET pgweir_stage = moved.new_number
FROM unnest($1::integer[], $2::integer[]) AS moved (old_number, new_number)
WHERE pgweir_stage = moved.old_number AND moved.old_number <> moved.new_number
