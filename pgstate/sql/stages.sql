{{/* What is known of each stage apart from its state: its time and its slices. */}}

{{define "describe stage"}}
INSERT INTO pgweir.stages (job, number, insert_name, sources, state_table, open_view, kind,
                           window_size, window_step, window_offset, processing_time, on_update, inherits, final)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14)
ON CONFLICT (job, number) DO UPDATE
SET state_table = excluded.state_table, open_view = excluded.open_view, on_update = excluded.on_update,
    inherits = excluded.inherits, final = excluded.final
{{end}}

{{define "read stages"}}
SELECT number, watermark, published_to, last_end, (extract(epoch FROM longest_session) * 1000)::bigint, expiries,
       EXISTS (SELECT FROM pgweir.refused_rows WHERE job = $1 AND stage = number)
FROM pgweir.stages WHERE job = $1
{{end}}

{{define "advance stage"}}
UPDATE pgweir.stages
SET watermark = $3, published_to = $4, last_end = $5, longest_session = $6::bigint * interval '1 millisecond'
WHERE job = $1 AND number = $2
{{end}}

{{define "read expired"}}
SELECT lower(span), upper(span) FROM pgweir.stages, unnest(expired) AS span WHERE job = $1 AND number = $2
{{end}}

{{define "write expired"}}
UPDATE pgweir.stages
SET expired = (SELECT range_agg(tsrange(low, high)) FROM unnest($3::timestamp[], $4::timestamp[]) AS span (low, high)),
    expiries = $5
WHERE job = $1 AND number = $2
{{end}}

{{define "slice"}}slice_start, reach_start, reach_end, row_count, value_count{{end}}

{{define "find slices"}}
SELECT s.*
FROM unnest($3::timestamp[]) AS wanted,
LATERAL (SELECT {{template "slice"}} FROM pgweir.slices WHERE job = $1 AND stage = $2 AND slice_start = wanted OFFSET 0) AS s
{{end}}

{{define "list slices"}}
SELECT s.*
FROM unnest($3::timestamp[], $4::timestamp[]) AS span (low, high),
LATERAL (
    SELECT {{template "slice"}} FROM pgweir.slices
    WHERE job = $1 AND stage = $2 AND slice_start >= low AND slice_start < high AND NOT expired
    ORDER BY slice_start LIMIT $5
) AS s
ORDER BY slice_start LIMIT $5
{{end}}

{{define "touch slices"}}
INSERT INTO pgweir.slices AS old (job, stage, slice_start, reach_start, reach_end, row_count, value_count, corrected)
SELECT $1, $2, * FROM unnest($3::timestamp[], $4::timestamp[], $5::timestamp[], $6::bigint[], $7::bigint[], $8::boolean[])
ON CONFLICT (job, stage, slice_start) DO UPDATE
SET reach_start = least(old.reach_start, excluded.reach_start), row_count = old.row_count + excluded.row_count,
    value_count = old.value_count + excluded.value_count, corrected = old.corrected OR excluded.corrected, touched_at = now()
{{end}}

{{define "drop empty slices"}}
DELETE FROM pgweir.slices WHERE job = $1 AND stage = $2 AND slice_start = ANY ($3) AND row_count = 0 AND value_count = 0
{{end}}

{{define "expire slices"}}
-- A slice goes when every window that holds it is past $3, has been left alone
-- for $4, and has no refused row that waits to be published.
UPDATE pgweir.slices SET expired = true
WHERE job = $1 AND stage = $2 AND slice_start = ANY (ARRAY(
    SELECT slice_start FROM pgweir.slices AS s
    WHERE job = $1 AND stage = $2 AND slice_start < $3 AND reach_end <= $3
      AND (expired OR touched_at <= now() - $4::interval
        AND NOT EXISTS (
            SELECT FROM pgweir.slices AS near
            WHERE near.job = $1 AND near.stage = $2 AND near.slice_start >= s.reach_start AND near.slice_start < s.reach_end
              AND near.touched_at > now() - $4::interval OFFSET 0)
        AND NOT EXISTS (
            SELECT FROM pgweir.refused_rows AS r
            WHERE r.job = $1 AND r.stage = $2 AND r.window_end > s.reach_start AND r.window_end <= s.reach_end OFFSET 0))
    ORDER BY slice_start LIMIT $5))
RETURNING {{template "slice"}}
{{end}}

{{define "drop slices"}}
DELETE FROM pgweir.slices WHERE job = $1 AND stage = $2 AND slice_start = ANY ($3)
{{end}}

{{define "empty slices"}}
UPDATE pgweir.slices SET row_count = 0, value_count = 0 WHERE job = $1 AND stage = $2
{{end}}
