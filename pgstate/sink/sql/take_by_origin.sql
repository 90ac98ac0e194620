DELETE FROM {{.Name}} WHERE ctid = ANY (ARRAY(
    SELECT found.ctid
    FROM (SELECT DISTINCT * FROM unnest($1::integer[], $2::timestamp[], $3::timestamp[], $4::bigint[]) AS given (stage, low, high, hash)) AS origin,
    LATERAL (
        SELECT ctid FROM {{.Name}}
        WHERE pgweir_stage = origin.stage AND pgweir_end = origin.high AND pgweir_hash = origin.hash AND pgweir_start = origin.low OFFSET 0
    ) AS found))
RETURNING {{names .Columns}}
