DELETE FROM pgweir.slices WHERE job = $1 AND stage = $2 AND slice_start = ANY ($3) AND row_count = 0 AND value_count = 0
