DECLARE ledger NO SCROLL CURSOR FOR
SELECT {{names .Columns}} FROM {{.Name}} WHERE NOT {{template "origin expired"}}
