WITH deleted AS (
    DELETE FROM {{.Name}} WHERE ctid = ANY (ARRAY(
        SELECT found.ctid FROM {{template "ranges" .}},
        LATERAL (SELECT ctid FROM {{.Name}} WHERE {{template "in range" .}} OFFSET 0) AS found
        LIMIT {{.Limit}}))
    RETURNING 1
)
SELECT count(*) FROM deleted
