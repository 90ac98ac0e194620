{{- if .Order}}
SELECT {{template "cells" .}} FROM {{.Name}} AS t
ORDER BY {{range $i, $c := .Order}}{{if $i}}, {{end}}t.{{ident .}} DESC{{end}} LIMIT $2
{{- else}}
-- Without such an index, the rows in the table's last pages are the newest in all likelihood.
-- From Postgres 16, a bulk load can leave up to 64 empty pages after them.
SELECT {{template "cells" .}} FROM (
    SELECT ctid AS pgweir_place, * FROM {{.Name}}
    WHERE ctid >= (SELECT format('(%s,0)', greatest(pg_relation_size({{literal .Name}}) / current_setting('block_size')::integer - 80, 0))::tid)
      AND ctid < '(4294967295,0)'
    LIMIT 25000 -- more than those pages hold; it is for partitioned tables, which have no size
) AS t ORDER BY pgweir_place DESC LIMIT $2
{{- end}}
