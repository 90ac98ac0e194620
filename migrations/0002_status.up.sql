CREATE VIEW pgweir.status AS SELECT name AS job, name, watermark, committed_at AS last_commit FROM pgweir.jobs;
