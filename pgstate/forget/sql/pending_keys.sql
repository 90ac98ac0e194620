SELECT id, column_names, salt, digest, offsets
FROM pgweir.forgotten_keys JOIN pgweir.rebuilds USING (job)
WHERE job = $1 AND id > forgotten_to
ORDER BY id
