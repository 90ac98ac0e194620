INSERT INTO pgweir.slices AS old (job, stage, slice_start, reach_start, reach_end, row_count, value_count, corrected, corrected_by, corrected_to)
SELECT $1, $2, *, CASE WHEN corrected THEN pg_current_xact_id()::xid END,
       CASE WHEN corrected THEN (SELECT published_to FROM pgweir.stages WHERE job = $1 AND number = $2) END
FROM unnest($3::timestamp[], $4::timestamp[], $5::timestamp[], $6::bigint[], $7::bigint[], $8::boolean[])
     AS change (slice_start, reach_start, reach_end, row_count, value_count, corrected)
ON CONFLICT (job, stage, slice_start) DO UPDATE
SET reach_start = least(old.reach_start, excluded.reach_start), row_count = old.row_count + excluded.row_count,
    value_count = old.value_count + excluded.value_count, corrected = old.corrected OR excluded.corrected, touched_at = now(),
    corrected_by = coalesce(old.corrected_by, excluded.corrected_by), corrected_to = coalesce(old.corrected_to, excluded.corrected_to)
