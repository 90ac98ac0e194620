WITH offsets AS (UPDATE pgweir.offsets SET job = $1, owner = NULL WHERE job = $2 AND source <> ALL ($3::text[])),
     sources AS (
         UPDATE pgweir.sources SET job = $1, startup = CASE WHEN startup = 'local' THEN startup END
         WHERE job = $2 AND name NOT IN (SELECT name FROM pgweir.sources WHERE job = $1)),
     -- The startup mode of the job's first start no longer says where a source that is read again began.
     reread AS (
         UPDATE pgweir.sources SET startup = NULL
         WHERE job = $1 AND startup <> 'local' AND name <> ALL ($3) AND name IN (SELECT name FROM pgweir.sources WHERE job = $2)),
     slices AS (UPDATE pgweir.slices SET job = $1 WHERE job = $2),
     refused_rows AS (UPDATE pgweir.refused_rows SET job = $1 WHERE job = $2),
     dead_letters AS (UPDATE pgweir.dead_letters SET job = $1 WHERE job = $2),
     letter_keys AS (UPDATE pgweir.letter_keys SET job = $1 WHERE job = $2),
     late_events AS (UPDATE pgweir.late_events SET job = $1 WHERE job = $2),
     slots AS (UPDATE pgweir.replication_slots SET job = $1, job_uuid = (SELECT uuid FROM pgweir.jobs WHERE name = $1) WHERE job = $2)
UPDATE pgweir.stages SET job = $1 WHERE job = $2
