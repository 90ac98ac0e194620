{{- $n := len .Given}}
DECLARE pgweir_pages NO SCROLL CURSOR FOR
SELECT first::integer - 1, (${{add $n 1}}::integer[])[first:last]
       {{- range $i, $c := .Given}}, (${{add $i 1}}::{{.Type.Name}}[])[first:last]{{end}}
FROM unnest(${{add $n 2}}::integer[]) WITH ORDINALITY AS page (last, first)
WHERE last IS NOT NULL
