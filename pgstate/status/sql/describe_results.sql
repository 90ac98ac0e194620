-- A table's size in pages, and the time columns that an index of it begins with.
SELECT (SELECT sum(pg_relation_size(relid)) FROM (SELECT relid FROM pg_partition_tree($1::oid) UNION SELECT $1::oid) AS parts)::bigint
           / current_setting('block_size')::integer,
       ARRAY(SELECT attname::text
             FROM pg_index
             JOIN pg_class ON pg_class.oid = indexrelid
             JOIN pg_am ON pg_am.oid = relam
             JOIN pg_attribute ON attrelid = indrelid AND attnum = indkey[0]
             WHERE indrelid = $1::oid AND indisvalid AND indpred IS NULL AND amname = 'btree' AND indoption[0] = 0
               AND atttypid IN ('timestamp'::regtype, 'timestamptz'::regtype, 'date'::regtype)
             ORDER BY indisprimary DESC)
