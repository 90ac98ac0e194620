SELECT {{template "cells" .}} FROM {{.Name}} AS t
ORDER BY {{range .Order}}t.{{ident .}}, {{end}}t.ctid
