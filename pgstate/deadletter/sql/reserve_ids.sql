SELECT ARRAY(SELECT nextval('pgweir.dead_letters_id_seq') FROM generate_series(1, $1::integer)), now(), pg_current_xact_id()::xid
