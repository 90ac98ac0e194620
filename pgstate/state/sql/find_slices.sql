SELECT s.*
FROM unnest($3::timestamp[]) AS wanted,
LATERAL (SELECT {{template "slice"}} FROM pgweir.slices WHERE job = $1 AND stage = $2 AND slice_start = wanted OFFSET 0) AS s
