WITH written AS (SELECT * FROM unnest($2::text[], $3::text[], $4::boolean[]) AS written (table_schema, table_name, is_keyed)),
     retired AS (
         DELETE FROM pgweir.result_tables
         WHERE job = $1 AND (table_schema, table_name) NOT IN (SELECT table_schema, table_name FROM written)
         RETURNING job, table_schema, table_name, had_rows),
     returned AS (
         DELETE FROM pgweir.dropped_tables
         WHERE job = $1 AND (table_schema, table_name) IN (SELECT table_schema, table_name FROM written)),
     rekeyed AS (
         UPDATE pgweir.result_tables AS recorded SET keyed = is_keyed FROM written
         WHERE job = $1 AND (recorded.table_schema, recorded.table_name) = (written.table_schema, written.table_name) AND keyed <> is_keyed)
INSERT INTO pgweir.dropped_tables SELECT * FROM retired
