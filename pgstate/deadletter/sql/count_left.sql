SELECT count(*) FROM (SELECT FROM pgweir.{{.Table}} WHERE job = $1 AND (insert_name = $2 OR $2 = ANY (other_inserts)) LIMIT $3) AS letters
