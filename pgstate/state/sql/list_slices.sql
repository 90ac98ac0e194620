SELECT s.*
FROM unnest($3::timestamp[], $4::timestamp[]) AS span (low, high),
LATERAL (
    SELECT {{template "slice"}} FROM pgweir.slices
    WHERE job = $1 AND stage = $2 AND slice_start >= low AND slice_start < high AND NOT expired
    ORDER BY slice_start LIMIT $5
) AS s
ORDER BY slice_start LIMIT $5
