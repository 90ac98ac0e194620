DELETE FROM pgweir.refused_rows
WHERE ctid = ANY (ARRAY({{template "refusals of origins"}}))
