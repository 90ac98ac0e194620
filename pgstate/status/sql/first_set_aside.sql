SELECT to_jsonb(a) FROM (
    SELECT DISTINCT topic, record_offset, reason, late FROM (
        (SELECT topic, record_offset, reason, false AS late FROM pgweir.dead_letters_by_insert ORDER BY 1, 2 LIMIT $1)
        UNION ALL
        (SELECT topic, record_offset, reason, true FROM pgweir.late_events_by_insert ORDER BY 1, 2 LIMIT $1)) AS letters
    ORDER BY 1, 2, 3
) AS a
