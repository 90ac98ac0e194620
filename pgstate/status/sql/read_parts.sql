-- The fields of a Job that need the newest schema.
SELECT jsonb_build_object(
    'sources', coalesce(totals -> 'sources', '{}'),
    'inserts', ARRAY(SELECT i FROM pgweir.inserts AS i WHERE job = j.name ORDER BY insert_name),
    'operators', ARRAY(SELECT o FROM pgweir.operators AS o WHERE job = j.name ORDER BY stage),
    'unsent_by_topic', (
        SELECT jsonb_object_agg(topic, n)
        FROM (SELECT topic, sum(row_count) AS n FROM (SELECT * FROM pgweir.unsent WHERE job = j.name LIMIT 100000) AS few GROUP BY topic) AS topics),
    'refusal', (SELECT pgweir.without_values(reason) FROM pgweir.refused_rows WHERE job = j.name LIMIT 1),
    'rebuild', CASE WHEN EXISTS (SELECT FROM pgweir.rebuilds WHERE job = j.name) THEN
        (SELECT to_jsonb(r) FROM pgweir.rebuild_status AS r WHERE job = j.name) END,
    'rebuilds', (SELECT job FROM pgweir.rebuilds WHERE shadow = j.name))
FROM pgweir.jobs AS j WHERE name = $1
