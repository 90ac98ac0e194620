-- A stage may take the number of another that has yet to move, so the new numbers are negative
-- until settle_numbers.sql.
WITH moved AS (SELECT * FROM unnest($2::integer[], $3::integer[], $4::text[]) AS moved (old_number, new_number, new_insert)),
     dropped_stages AS (DELETE FROM pgweir.stages WHERE job = $1 AND number <> ALL ($2)),
     dropped_slices AS (DELETE FROM pgweir.slices WHERE job = $1 AND stage <> ALL ($2)),
     dropped_refusals AS (DELETE FROM pgweir.refused_rows WHERE job = $1 AND stage <> ALL ($2)),
     slices AS (UPDATE pgweir.slices SET stage = -new_number FROM moved WHERE job = $1 AND stage = old_number AND old_number <> new_number),
     refusals AS (
         UPDATE pgweir.refused_rows SET stage = -new_number, insert_name = new_insert FROM moved
         WHERE job = $1 AND stage = old_number AND (old_number <> new_number OR insert_name <> new_insert))
UPDATE pgweir.stages SET number = -new_number, insert_name = new_insert FROM moved WHERE job = $1 AND number = old_number
