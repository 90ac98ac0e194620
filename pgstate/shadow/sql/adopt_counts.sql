-- $3 is set if every INSERT has been computed again. The counts of records are then the shadow job's.
UPDATE pgweir.jobs AS old
SET records = CASE WHEN $3 THEN shadow.records ELSE old.records END,
    counted = shadow.counted + CASE WHEN $3 THEN 0 ELSE old.counted END,
    filtered = shadow.filtered + CASE WHEN $3 THEN 0 ELSE old.filtered END,
    late = shadow.late + CASE WHEN $3 THEN 0 ELSE old.late END,
    overdue = shadow.overdue + CASE WHEN $3 THEN 0 ELSE old.overdue END,
    watermark = CASE WHEN $3 THEN shadow.watermark ELSE old.watermark END,
    rejected = (SELECT count(*) FROM pgweir.dead_letters_by_insert WHERE job = $1),
    published = old.published + shadow.published,
    time_zone = $4, started = true, trouble = NULL
FROM pgweir.jobs AS shadow
WHERE old.name = $1 AND shadow.name = $2
