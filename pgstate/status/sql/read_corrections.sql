SELECT corrected_to, age(corrected_by) FROM pgweir.slices
WHERE job = $1 AND stage = $2 AND slice_start BETWEEN $3 AND $4 AND corrected_to IS NOT NULL
ORDER BY slice_start DESC LIMIT 10000
