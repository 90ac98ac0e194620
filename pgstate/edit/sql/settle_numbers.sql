WITH slices AS (UPDATE pgweir.slices SET stage = -stage WHERE job = $1 AND stage < 0),
     refusals AS (UPDATE pgweir.refused_rows SET stage = -stage WHERE job = $1 AND stage < 0)
UPDATE pgweir.stages SET number = -number WHERE job = $1 AND number < 0
