SELECT nspname, relname FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
WHERE pg_class.oid IN (SELECT $1::oid UNION SELECT relid FROM pg_partition_tree($1::oid)) AND relkind = 'r'
  AND {{template "lacks identity"}}
  AND EXISTS (
      SELECT FROM pg_publication, pg_get_publication_tables(pubname::text) AS published
      WHERE (pubupdate OR pubdelete) AND (published.relid = pg_class.oid OR published.relid IN (SELECT pg_partition_ancestors(pg_class.oid))))
ORDER BY 1, 2
