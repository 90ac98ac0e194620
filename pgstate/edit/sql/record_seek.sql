INSERT INTO pgweir.seeks (job, source, topic, partition, target, old_offset, new_offset, counted_until) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
