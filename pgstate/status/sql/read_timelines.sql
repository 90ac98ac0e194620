-- The slices on both sides of the watermark, however far ahead a stray event is. A slice is
-- called published only if its windows' rows can be in the result.
SELECT jsonb_build_object('stage', number, 'slices', ARRAY(
    SELECT jsonb_build_object('start', slice_start, 'end', slice_start + length, 'rows', row_count, 'state',
        CASE WHEN EXISTS (
                 SELECT FROM pgweir.refused_rows
                 WHERE job = $1 AND stage = ANY (siblings) AND window_end > slice_start AND window_end <= slice_start + length) THEN 'refused'
             WHEN NOT corrected AND coalesce(slice_start + length > done, true) THEN 'open'
             WHEN fruitless THEN 'empty'
             WHEN corrected THEN 'corrected'
             ELSE 'published' END)
    FROM ((SELECT * FROM pgweir.slices WHERE job = $1 AND stage = number AND slice_start <= mark ORDER BY slice_start DESC LIMIT 24)
          UNION ALL
          (SELECT * FROM pgweir.slices WHERE job = $1 AND stage = number AND slice_start > mark ORDER BY slice_start LIMIT 8)) AS near
    ORDER BY slice_start))
FROM pgweir.stages AS st,
LATERAL (
    SELECT coalesce(watermark, '-infinity') AS mark,
           CASE WHEN on_update THEN watermark + interval '1 millisecond' ELSE published_to END AS done,
           CASE window_kind
               WHEN 'HOP' THEN gcd(extract(epoch FROM window_size), extract(epoch FROM window_step))::float8 * interval '1 second'
               WHEN 'CUMULATE' THEN window_step
               WHEN 'SESSION' THEN greatest(window_size, interval '1 second')
               ELSE window_size END AS length,
           ARRAY(SELECT number FROM pgweir.stages WHERE job = $1 AND insert_name = st.insert_name) AS siblings,
           -- The INSERT's own count tells only if it has been kept since the job began.
           (SELECT published + corrected = 0 OR EXISTS (
                       SELECT FROM pgweir.inserts AS i
                       WHERE job = $1 AND insert_name = st.insert_name AND i.published + i.corrected = 0
                         AND j.records = (SELECT sum(value::bigint) FROM jsonb_each_text(totals -> 'sources')))
            FROM pgweir.jobs AS j WHERE name = $1) AS fruitless
    OFFSET 0
) AS t
WHERE job = $1 AND NOT inherits AND (window_kind = 'SESSION' OR window_size > '1 millisecond')
ORDER BY number
