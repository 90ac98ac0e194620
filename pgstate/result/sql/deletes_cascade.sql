SELECT EXISTS (SELECT FROM pg_constraint WHERE contype = 'f' AND confdeltype NOT IN ('a', 'r')
               AND confrelid IN (SELECT $1::oid UNION SELECT relid FROM pg_partition_tree($1::oid)))
