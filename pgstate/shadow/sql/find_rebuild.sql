SELECT shadow, losses
FROM pgweir.rebuilds JOIN pgweir.jobs ON name = shadow
WHERE job = $1 AND rebuilds.definition - 'row_columns' - 'inherits_rows' = $2::jsonb - 'row_columns' - 'inherits_rows'
  AND rebuilds.revision = $3 AND inserts = $4 AND started
