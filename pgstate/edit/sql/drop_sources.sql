WITH offsets AS (DELETE FROM pgweir.offsets WHERE job = $1 AND source <> ALL ($2::text[])),
     dropped_offsets AS (DELETE FROM pgweir.dropped_offsets WHERE job = $1 AND source <> ALL ($2)),
     dead_letters AS (DELETE FROM pgweir.dead_letters WHERE job = $1 AND source <> ALL ($2))
DELETE FROM pgweir.sources WHERE job = $1 AND name <> ALL ($2)
