-- The slices on both sides of the watermark, however far ahead a stray event is.
SELECT jsonb_build_object('stage', number, 'slices', ARRAY(
    SELECT jsonb_build_object('start', slice_start, 'end', slice_start + length, 'rows', row_count, 'state',
        CASE WHEN corrected THEN 'corrected' WHEN slice_start + length <= done THEN 'published' ELSE 'open' END)
    FROM ((SELECT * FROM pgweir.slices WHERE job = $1 AND stage = number AND slice_start <= mark ORDER BY slice_start DESC LIMIT 24)
          UNION ALL
          (SELECT * FROM pgweir.slices WHERE job = $1 AND stage = number AND slice_start > mark ORDER BY slice_start LIMIT 8)) AS near
    ORDER BY slice_start))
FROM pgweir.stages,
LATERAL (
    SELECT coalesce(watermark, '-infinity') AS mark,
           CASE WHEN on_update THEN watermark + interval '1 millisecond' ELSE published_to END AS done,
           CASE kind WHEN 'HOP' THEN gcd(extract(epoch FROM window_size), extract(epoch FROM window_step))::float8 * interval '1 second'
                     WHEN 'CUMULATE' THEN window_step
                     WHEN 'SESSION' THEN greatest(window_size, interval '1 second')
                     ELSE window_size END AS length
) AS t
WHERE job = $1 AND kind <> 'no window' AND number = ANY ($2)
ORDER BY number
