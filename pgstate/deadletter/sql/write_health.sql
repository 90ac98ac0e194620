UPDATE pgweir.jobs SET trends = $2, warnings = coalesce($3::text[], '{}') WHERE name = $1
