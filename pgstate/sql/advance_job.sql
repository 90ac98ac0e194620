UPDATE pgweir.jobs
SET watermark = $2, records = records + $3, counted = counted + $4, filtered = filtered + $5, late = late + $6,
    rejected = rejected + $7, published = published + $8, corrected = corrected + $9,
    overdue = overdue + $10, trends = $11, warnings = coalesce($12::text[], '{}'), totals = $13,
    rate = $3::bigint / 5.0 + round((rate * exp(greatest(-50, least(0,
        extract(epoch FROM coalesce(committed_at, now()) - clock_timestamp()) / 5))))::numeric, 3),
    republish = false, trouble = NULL, committed_at = clock_timestamp()
WHERE name = $1
