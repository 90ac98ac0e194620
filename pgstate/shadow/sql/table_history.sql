-- A recorded table that is gone is taken to have been renamed to this one.
SELECT (SELECT had_rows FROM (
            SELECT table_schema, table_name, had_rows FROM pgweir.result_tables WHERE job = $1
            UNION ALL
            SELECT table_schema, table_name, had_rows FROM pgweir.dropped_tables WHERE job = $1 AND table_schema = $2 AND table_name = $3
        ) AS recorded
        WHERE table_schema = $2 AND table_name = $3 OR to_regclass(format('%I.%I', table_schema, table_name)) IS NULL
        ORDER BY table_name = $3 DESC LIMIT 1),
       (SELECT min(job) FROM pgweir.result_tables JOIN pgweir.jobs ON name = job
        WHERE job <> $1 AND table_schema = $2 AND table_name = $3 AND published + corrected > 0)
