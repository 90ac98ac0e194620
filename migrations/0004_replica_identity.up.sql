-- Postgres refuses to update or delete the rows of a published table that has no replica
-- identity, and a publication FOR ALL TABLES takes in this schema too.
DO $$
DECLARE
    keyless regclass;
BEGIN
    FOR keyless IN
        SELECT oid FROM pg_class
        WHERE relnamespace = 'pgweir'::regnamespace AND relkind = 'r' AND relreplident = 'd' AND pg_has_role(relowner, 'USAGE')
          AND NOT EXISTS (SELECT FROM pg_index WHERE indrelid = pg_class.oid AND indisprimary)
    LOOP
        EXECUTE format('ALTER TABLE %s REPLICA IDENTITY FULL', keyless);
    END LOOP;
END $$;
