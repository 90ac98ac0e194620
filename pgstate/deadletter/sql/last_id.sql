SELECT coalesce(max(id), 0) FROM pgweir.{{.Table}} WHERE job = $1
