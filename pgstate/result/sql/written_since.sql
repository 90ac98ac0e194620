-- A row that is so old that transaction ids have wrapped around may have a negative age.
SELECT pgweir_place FROM (SELECT {{.Source}}) AS given JOIN {{.Name}} AS result
ON {{range .KeyColumns}}result.{{ident .Name}} = {{.Held "given"}} AND {{end}}age(result.xmin) BETWEEN 0 AND age(pgweir_transaction::text::xid)
