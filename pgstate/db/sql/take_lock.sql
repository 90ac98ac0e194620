-- An advisory lock, unlike a row lock, lets an idle job look without writing WAL.
SELECT pg_advisory_xact_lock($1)
