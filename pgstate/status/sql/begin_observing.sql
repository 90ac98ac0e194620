BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
SET LOCAL jit = off; SET LOCAL TimeZone = 'UTC'; SET LOCAL DateStyle = 'ISO'; SET LOCAL extra_float_digits = 1;
SET LOCAL bytea_output = 'hex';
-- With stale statistics, a bitmap scan would read all of a job's dead letters to find the newest.
SET LOCAL enable_bitmapscan = off
