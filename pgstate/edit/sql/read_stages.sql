SELECT number, insert_name, kind, sources,
       (extract(epoch FROM window_size) * 1000)::bigint, (extract(epoch FROM window_offset) * 1000)::bigint,
       inherits, on_update, watermark, published_to, last_end, upper(expired)
FROM pgweir.stages WHERE job = $1
ORDER BY number
