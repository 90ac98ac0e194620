WITH offsets AS (UPDATE pgweir.offsets SET source = substr(source, 2) WHERE job = $1 AND starts_with(source, chr(1))),
     dropped_offsets AS (UPDATE pgweir.dropped_offsets SET source = substr(source, 2) WHERE job = $1 AND starts_with(source, chr(1)))
UPDATE pgweir.sources SET name = substr(name, 2) WHERE job = $1 AND starts_with(name, chr(1))
