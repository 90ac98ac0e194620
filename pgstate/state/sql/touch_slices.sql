INSERT INTO pgweir.slices AS old (job, stage, slice_start, reach_start, reach_end, row_count, value_count, corrected)
SELECT $1, $2, * FROM unnest($3::timestamp[], $4::timestamp[], $5::timestamp[], $6::bigint[], $7::bigint[], $8::boolean[])
ON CONFLICT (job, stage, slice_start) DO UPDATE
SET reach_start = least(old.reach_start, excluded.reach_start), row_count = old.row_count + excluded.row_count,
    value_count = old.value_count + excluded.value_count, corrected = old.corrected OR excluded.corrected, touched_at = now()
