-- $2 lists the stages with windows, and $3 those of them that write the sink. $4 is the end of the
-- last window that is kept; with $5 it is a start of sessions, which may last well past it.
WITH refusals AS (
    DELETE FROM pgweir.refused_rows
    WHERE job = $1 AND stage = ANY ($3::integer[]) AND CASE WHEN $5 THEN window_start < $4::timestamp ELSE window_end <= $4 END
)
UPDATE pgweir.stages
SET expired = expired + tsmultirange(tsrange('-infinity', greatest($4, CASE WHEN $5 THEN least($4 + longest_session, watermark) END))),
    expiries = expiries + 1,
    published_to = greatest(published_to, CASE WHEN number = ANY ($3) THEN $4 END)
WHERE job = $1 AND number = ANY ($2::integer[])
