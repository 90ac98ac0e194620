-- The state tables of an old INSERT's first stage and of a shadow job's stage, if both count rows in the same slices.
SELECT old.state_table, new.state_table
FROM (SELECT * FROM pgweir.stages WHERE job = $1 AND insert_name = $2 ORDER BY number LIMIT 1) AS old
JOIN pgweir.stages AS new USING (kind, window_size, window_step, window_offset, inherits)
WHERE new.job = $3 AND new.number = $4 AND NOT inherits AND 4 = (
    SELECT count(*) FROM pg_attribute JOIN pg_class ON pg_class.oid = attrelid
    WHERE relnamespace = 'pgweir'::regnamespace AND relname IN (old.state_table, new.state_table)
      AND (attname = 'slice_start' OR attname = 'row_count' AND atttypid = 'bigint'::regtype))
