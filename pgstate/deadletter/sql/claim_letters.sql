-- A letter that is locked is in another instance's commit.
WITH page AS (
    SELECT id, payload FROM pgweir.dead_letters
    WHERE job = $1 AND id > $2 AND retry_at <= CASE WHEN $3 THEN 'infinity' ELSE now() END
    ORDER BY id LIMIT 5000 FOR UPDATE SKIP LOCKED
), claimed AS (
    UPDATE pgweir.dead_letters SET retry_at = {{template "next try" "set_aside_at"}}
    WHERE job = $1 AND id = ANY (ARRAY(SELECT id FROM (SELECT id, {{template "bytes before"}} FROM page) AS sized WHERE bytes_before < 4000000))
    -- A retry_at that was set by hand is meant for all of the record's INSERTs.
    RETURNING {{template "record columns"}}, coalesce(waiting_inserts, insert_name || other_inserts) AS inserts
)
SELECT * FROM claimed ORDER BY id
