SELECT name FROM pgweir.jobs, jsonb_array_elements_text(definition -> 'identity') AS line
WHERE name <> $1 AND name NOT IN (SELECT shadow FROM pgweir.rebuilds) AND strpos(line || ' ', ' writes ' || $2 || ' ') > 0
LIMIT 1
