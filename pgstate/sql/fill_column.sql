UPDATE pgweir.sources SET null_columns = array_remove(null_columns, $3)
WHERE job = $1 AND name = $2 AND $3 = ANY (null_columns)
