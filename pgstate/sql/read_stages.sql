SELECT number, watermark, published_to, last_end, (extract(epoch FROM longest_session) * 1000)::bigint, expiries,
       EXISTS (SELECT FROM pgweir.refused_rows WHERE job = $1 AND stage = number)
FROM pgweir.stages WHERE job = $1
