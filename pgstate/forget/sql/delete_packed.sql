WITH found AS (
    SELECT page.ctid AS pgweir_page, places.*
    FROM {{.Name}} AS page, LATERAL (
        SELECT array_agg(pgweir_place) FILTER (WHERE {{template "holds the key" .}}) AS pgweir_places, count(*) AS pgweir_rows
        FROM unnest({{range $i, $name := .Packed}}{{if $i}}, {{end}}page.{{ident $name}}{{end}})
            WITH ORDINALITY AS packed ({{range .Packed}}{{ident .}}, {{end}}pgweir_place)
    ) AS places
    WHERE pgweir_places IS NOT NULL
), emptied AS (
    DELETE FROM {{.Name}} USING found WHERE ctid = pgweir_page AND cardinality(pgweir_places) = pgweir_rows
), thinned AS (
    UPDATE {{.Name}} SET {{range $i, $name := .Packed}}{{if $i}},{{end}}
        {{ident $name}} = ARRAY(
            SELECT item FROM unnest({{ident $name}}) WITH ORDINALITY AS packed (item, place) WHERE place <> ALL (pgweir_places) ORDER BY place)
    {{- end}}
    FROM found WHERE ctid = pgweir_page AND cardinality(pgweir_places) < pgweir_rows
)
SELECT coalesce(sum(cardinality(pgweir_places)), 0) FROM found
