-- Describes the table $1.$2, and whether the publication $3 sends all of its changes.
-- It takes no lock on the table, as pg_partition_tree would, so no DDL waits for it.
WITH RECURSIVE root AS (
    SELECT c.oid, c.relkind, c.relispartition, c.relnamespace
    FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = c.relnamespace
    WHERE n.nspname = $1 AND c.relname = $2 AND c.relkind IN ('r', 'p') AND c.relpersistence = 'p'
), tree AS (
    SELECT oid, NULL::text AS attached_by FROM root
    UNION ALL
    SELECT i.inhrelid, i.xmin::text
    FROM tree JOIN pg_inherits AS i ON i.inhparent = tree.oid
    WHERE (SELECT relkind FROM root) = 'p'
), member AS (
    -- A partition has a replica identity of its own. Under FULL, the key is the primary key.
    SELECT c.oid, c.relkind, c.relpersistence, c.relreplident, c.relfilenode, tree.attached_by,
           format('%s.%I', c.relnamespace::regnamespace, c.relname) AS name,
           ARRAY(SELECT a.attname::text
                 FROM pg_index AS i JOIN pg_attribute AS a ON a.attrelid = c.oid AND a.attnum = ANY (i.indkey[0:i.indnkeyatts - 1])
                 WHERE i.indrelid = c.oid AND i.indisvalid
                   AND CASE c.relreplident WHEN 'd' THEN i.indisprimary AND i.indimmediate WHEN 'i' THEN i.indisreplident
                                           WHEN 'f' THEN i.indisprimary END
                 ORDER BY 1) AS key
    FROM tree JOIN pg_class AS c USING (oid)
)
SELECT root.oid, own.name, root.relkind = 'p',
       root.relkind = 'r' AND EXISTS (SELECT FROM pg_inherits WHERE inhparent = root.oid),
       current_setting('server_version_num')::int >= 180000,
       EXISTS (SELECT FROM pg_publication AS p
               WHERE p.pubname = $3 AND p.pubinsert AND p.pubupdate AND p.pubdelete AND p.pubtruncate
                 AND NOT (p.pubviaroot AND (root.relkind = 'p' OR root.relispartition))
                 AND NOT EXISTS (SELECT FROM pg_publication_rel AS r JOIN tree ON tree.oid = r.prrelid
                                 WHERE r.prpubid = p.oid AND (r.prqual IS NOT NULL OR r.prattrs IS NOT NULL))
                 AND (p.puballtables
                      OR EXISTS (SELECT FROM pg_publication_rel WHERE prpubid = p.oid AND prrelid = root.oid)
                      OR EXISTS (SELECT FROM pg_publication_namespace WHERE pnpubid = p.oid AND pnnspid = root.relnamespace))),
       coalesce((SELECT concat_ws('/', p.oid, (SELECT oid FROM pg_publication_rel WHERE prpubid = p.oid AND prrelid = root.oid))
                 FROM pg_publication AS p WHERE p.pubname = $3), ''),
       ARRAY(SELECT name FROM member WHERE relreplident <> 'f' AND relkind = 'r' ORDER BY name),
       ARRAY(SELECT name FROM member WHERE relreplident <> 'f' AND key = '{}' AND relkind = 'r' ORDER BY name),
       ARRAY(SELECT format('%s.%I', name, a.attname) FROM member JOIN pg_attribute AS a ON a.attrelid = member.oid
             WHERE relkind = 'r' AND (relreplident = 'f' OR a.attname = ANY (key)) AND NOT a.attisdropped
               AND (a.attgenerated = 'v' OR a.attgenerated = 's' AND EXISTS (
                    SELECT FROM pg_publication AS p WHERE p.pubname = $3 AND to_jsonb(p) ->> 'pubgencols' = 'n'))
             ORDER BY 1),
       ARRAY(SELECT name FROM member WHERE relkind = 'f' OR relkind = 'r' AND relpersistence <> 'p' ORDER BY name),
       (SELECT coalesce(json_object_agg(oid, json_build_object('name', name, 'attached_by', attached_by)), '{}')
        FROM member WHERE oid <> root.oid),
       (SELECT coalesce(json_object_agg(oid, relfilenode::bigint), '{}') FROM member WHERE relkind = 'r'),
       CASE WHEN NOT EXISTS (SELECT FROM member WHERE relkind = 'r' AND relreplident <> 'f' AND key <> own.key) THEN own.key END,
       (SELECT json_agg(json_build_object(
                   'Name', a.attname, 'Number', a.attnum, 'TypeID', a.atttypid::bigint, 'Generated', a.attgenerated <> '',
                   'Type', CASE WHEN a.atttypid = 'varchar'::regtype THEN 'text' ELSE format_type(a.atttypid, a.atttypmod) END,
                   'Array', element.oid IS NOT NULL, 'Output', coalesce(element.typoutput, t.typoutput)::text,
                   'AlteredBy', a.xmin::text, 'HasMissing', a.atthasmissing,
                   'Default', (SELECT oid::bigint FROM pg_attrdef WHERE adrelid = root.oid AND adnum = a.attnum),
                   'Labels', (
                       -- An enum may lie inside a domain, an array, a composite type or a range.
                       WITH RECURSIVE part (oid) AS (
                           SELECT a.atttypid
                           UNION
                           SELECT inner_type.oid
                           FROM part JOIN pg_type AS whole USING (oid), LATERAL (
                               VALUES (whole.typbasetype), (whole.typelem)
                               UNION ALL SELECT atttypid FROM pg_attribute WHERE attrelid = whole.typrelid AND attnum > 0
                               UNION ALL SELECT rngsubtype FROM pg_range WHERE whole.oid IN (rngtypid, rngmultitypid)
                           ) AS inner_type (oid))
                       SELECT json_object_agg(e.oid, e.enumlabel) FROM part JOIN pg_enum AS e ON e.enumtypid = part.oid)
               ) ORDER BY a.attnum)
        FROM pg_attribute AS a
        JOIN pg_type AS t ON t.oid = a.atttypid
        LEFT JOIN pg_type AS element ON element.typarray IN (t.oid, nullif(t.typbasetype, 0))
        WHERE a.attrelid = root.oid AND a.attnum > 0 AND NOT a.attisdropped),
       pg_current_wal_flush_lsn()::text
FROM root JOIN member AS own USING (oid)
