INSERT INTO pgweir.stages (job, number, insert_name, sources, state_table, open_view, kind,
                           window_size, window_step, window_offset, processing_time, on_update, inherits, final, window_kind)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15)
ON CONFLICT (job, number) DO UPDATE
SET state_table = excluded.state_table, open_view = excluded.open_view, on_update = excluded.on_update,
    inherits = excluded.inherits, final = excluded.final
