SELECT pg_terminate_backend(pid) FROM pg_stat_activity, pgweir.jobs
WHERE name = $1 AND datname = current_database() AND usename = current_user AND starts_with(application_name, 'pgweir ' || uuid || ' ')
