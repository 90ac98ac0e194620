-- The bits of tgtype mean FOR EACH ROW, BEFORE and INSERT.
SELECT EXISTS (SELECT FROM pg_trigger WHERE tgtype & 7 = 7
               AND tgrelid IN (SELECT $1::oid UNION SELECT relid FROM pg_partition_tree($1::oid)))
