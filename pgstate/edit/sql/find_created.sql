SELECT column_types FROM pgweir.created_tables JOIN pg_class ON oid = result_table WHERE oid = $1 AND pg_has_role(relowner, 'USAGE')
