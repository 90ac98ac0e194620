-- Where a key leaves the window out, a final row stays: a backfill must not replace
-- it, and it wins again if newer ones are corrected away. The row before it goes.
DELETE FROM {{.Name}} WHERE ctid = ANY (ARRAY(
    SELECT found.ctid FROM unnest($1::timestamp[], $2::timestamp[]) AS span (low, high),
    LATERAL (
        SELECT ctid, * FROM {{.Name}} WHERE pgweir_stage = $4 AND pgweir_end >= span.low AND pgweir_end < span.high OFFSET 0
    ) AS {{if .KeepNewest}}final,
    LATERAL (
        SELECT ctid FROM {{.Name}} AS older
        WHERE {{range .Keys}}older.{{ident .Name}} = final.{{ident .Name}} AND {{end}}older.pgweir_end <= final.pgweir_end
          AND (pgweir_end, pgweir_start, pgweir_stage, pgweir_hash) < (final.pgweir_end, final.pgweir_start, final.pgweir_stage, final.pgweir_hash)
        ORDER BY pgweir_end DESC, pgweir_start DESC, pgweir_stage DESC, pgweir_hash DESC
        LIMIT 1
    ) AS {{end}}found
    LIMIT $3))
