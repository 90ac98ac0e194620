INSERT INTO pgweir.sources AS old (job, name, watermark_delay, columns, null_columns, brokers, startup) VALUES ($1, $2, $3, $4, $4, $5, $6)
ON CONFLICT (job, name) DO UPDATE
SET watermark_delay = excluded.watermark_delay, columns = excluded.columns, brokers = excluded.brokers,
    startup = CASE WHEN (SELECT started FROM pgweir.jobs WHERE name = $1) THEN old.startup ELSE excluded.startup END,
    null_columns = ARRAY(SELECT c FROM unnest(excluded.columns) AS c WHERE c = ANY (old.null_columns) OR c <> ALL (old.columns))
