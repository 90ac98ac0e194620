CREATE VIEW pgweir.status AS SELECT name AS job, name, watermark, committed_at AS last_commit FROM pgweir.jobs;
ALTER TABLE pgweir.slices ADD COLUMN corrected boolean NOT NULL DEFAULT false;
