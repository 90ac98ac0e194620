DECLARE refusals NO SCROLL CURSOR FOR
SELECT window_start, window_end, key_hash, coalesce(min(waiting_since), now()) AT TIME ZONE 'UTC',
    (array_agg(undeleted_key) FILTER (WHERE undeleted_key IS NOT NULL))[1]
FROM pgweir.refused_rows
WHERE job = $1 AND stage = $2 AND ($3 OR retry_at <= CASE WHEN $4 THEN 'infinity' ELSE now() END)
GROUP BY window_start, window_end, key_hash
