-- A row for each INSERT of each record. A trigger deletes their keys afterwards.
WITH taken AS (
    DELETE FROM pgweir.dead_letters WHERE job = $1 AND id = ANY ($2)
    RETURNING id, insert_name, reason, other_inserts, other_reasons, waiting_inserts, set_aside_at, retry_at, transaction_id
)
SELECT id, outcome.insert_name, outcome.reason, (outcome.insert_name = ANY (waiting_inserts)) IS TRUE,
       set_aside_at, retry_at, transaction_id, row_key, superseded IS TRUE
FROM taken
CROSS JOIN pgweir.outcomes(taken.insert_name, taken.reason, other_inserts, other_reasons) AS outcome
LEFT JOIN LATERAL (
    SELECT row_key, superseded FROM pgweir.letter_keys WHERE job = $1 AND letter_id = id AND insert_name = outcome.insert_name OFFSET 0
) AS known ON true
