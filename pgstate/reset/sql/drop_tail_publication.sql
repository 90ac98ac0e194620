-- Another role's can stay: it is empty, and keeps nothing from being deleted.
DO $$ BEGIN
    DROP PUBLICATION IF EXISTS {{ident .}};
EXCEPTION WHEN insufficient_privilege THEN
END $$
