WITH sources AS (DELETE FROM pgweir.sources WHERE job = $1),
     result_tables AS (DELETE FROM pgweir.result_tables WHERE job = $1),
     offsets AS (DELETE FROM pgweir.offsets WHERE job = $1),
     gaps AS (DELETE FROM pgweir.gaps WHERE job = $1),
     stages AS (DELETE FROM pgweir.stages WHERE job = $1),
     slices AS (DELETE FROM pgweir.slices WHERE job = $1),
     dead_letters AS (DELETE FROM pgweir.dead_letters WHERE job = $1),
     late_events AS (DELETE FROM pgweir.late_events WHERE job = $1),
     outbox AS (DELETE FROM pgweir.outbox WHERE job_uuid = (SELECT uuid FROM pgweir.jobs WHERE name = $1)),
     refused_rows AS (DELETE FROM pgweir.refused_rows WHERE job = $1)
DELETE FROM pgweir.jobs WHERE name = $1
