SELECT {{template "record columns"}}, insert_name || other_inserts
FROM (
    SELECT *, {{template "bytes before"}}
    FROM (SELECT * FROM pgweir.dead_letters WHERE job = $1 AND id > $2 AND id <= $3 ORDER BY id LIMIT 5000) AS page
) AS page
WHERE bytes_before < 4000000
ORDER BY id
