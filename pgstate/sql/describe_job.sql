UPDATE pgweir.jobs
SET sql = $2, plan = $3, definition = $4, revision = $5, idle_timeout = $6, republish = started AND (republish OR $7), awaiting = NULL
WHERE name = $1
