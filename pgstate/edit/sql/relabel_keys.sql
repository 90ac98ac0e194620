-- The sort has every old row deleted before a new one takes its name.
WITH old AS (DELETE FROM pgweir.letter_keys WHERE job = $1 RETURNING *)
INSERT INTO pgweir.letter_keys
SELECT job, letter_id, new_name, row_key, superseded
FROM old JOIN unnest($2::text[], $3::text[], $4::boolean[]) AS renamed (old_name, new_name, reread) ON old_name = insert_name AND NOT reread
ORDER BY letter_id
