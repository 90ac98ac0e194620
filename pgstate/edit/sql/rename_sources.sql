-- A source may take the name of another that has yet to move. So where the name is part of a key,
-- it has a mark before it until settle_names.sql.
WITH moved AS (SELECT * FROM unnest($2::text[], $3::text[]) AS moved (old_name, new_name) WHERE old_name <> new_name),
     offsets AS (UPDATE pgweir.offsets SET source = chr(1) || new_name FROM moved WHERE job = $1 AND source = old_name),
     dropped_offsets AS (UPDATE pgweir.dropped_offsets SET source = chr(1) || new_name FROM moved WHERE job = $1 AND source = old_name),
     gaps AS (UPDATE pgweir.gaps SET source = new_name FROM moved WHERE job = $1 AND source = old_name),
     seeks AS (UPDATE pgweir.seeks SET source = new_name FROM moved WHERE job = $1 AND source = old_name),
     dead_letters AS (UPDATE pgweir.dead_letters SET source = new_name FROM moved WHERE job = $1 AND source = old_name),
     late_events AS (UPDATE pgweir.late_events SET source = new_name FROM moved WHERE job = $1 AND source = old_name),
     stages AS (
         UPDATE pgweir.stages
         SET sources = ARRAY(SELECT coalesce(new_name, name) FROM unnest(sources) AS name LEFT JOIN moved ON old_name = name)
         WHERE job = $1)
UPDATE pgweir.sources SET name = chr(1) || new_name FROM moved WHERE job = $1 AND name = old_name
