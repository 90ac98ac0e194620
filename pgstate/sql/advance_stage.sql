UPDATE pgweir.stages
SET watermark = $3, published_to = $4, last_end = $5, longest_session = $6::bigint * interval '1 millisecond'
WHERE job = $1 AND number = $2
