INSERT INTO pgweir.rebuilds (job, shadow, definition, revision, inserts, losses, applies_from) VALUES ($1, $2, $3, $4, $5, $6, $7)
