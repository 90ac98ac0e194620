SELECT EXISTS (
    SELECT FROM pg_index WHERE indrelid = $1::text::regclass AND $2::text[] = ARRAY(
        SELECT attname::text FROM unnest(indkey) WITH ORDINALITY AS k (attnum, place)
        JOIN pg_attribute USING (attnum) WHERE attrelid = indrelid ORDER BY place))
