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
