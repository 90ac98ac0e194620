#variable_conflict use_column
DECLARE
    pgweir_pages refcursor := 'pgweir_pages';
    pgweir_faults refcursor := 'pgweir_faults';
    pgweir_before integer; -- how many rows came before the page
    pgweir_unit_ends integer[];
    {{- range $i, $c := .Given}}
    pgweir_{{add $i 1}} {{.Type.Name}}[];
    {{- end}}
    pgweir_first integer;
    pgweir_last integer;
    pgweir_suspect integer; -- the end of a stretch that is known to fail
    -- How many rows to try where none is suspect. It settles where half the tries
    -- succeed, which takes the fewest subtransactions.
    pgweir_stride integer := 64;
    pgweir_table text;
    pgweir_column text;
    pgweir_constraint text;
    pgweir_places integer[] := '{}';
    pgweir_codes text[] := '{}';
    pgweir_messages text[] := '{}';
    pgweir_tables text[] := '{}';
    pgweir_columns text[] := '{}';
    pgweir_constraints text[] := '{}';
BEGIN
    LOOP
        FETCH pgweir_pages INTO pgweir_before, pgweir_unit_ends{{range $i, $c := .Given}}, pgweir_{{add $i 1}}{{end}};
        EXIT WHEN NOT FOUND;
        pgweir_first := 1;
        pgweir_suspect := 0;
        WHILE pgweir_first <= cardinality(pgweir_unit_ends) LOOP
            IF pgweir_first > pgweir_suspect THEN
                pgweir_last := pgweir_unit_ends[least(pgweir_first + pgweir_stride - 1, cardinality(pgweir_unit_ends))];
            ELSE
                pgweir_last := pgweir_unit_ends[(pgweir_first + pgweir_suspect) / 2];
                IF pgweir_last = pgweir_suspect THEN
                    pgweir_last := pgweir_unit_ends[pgweir_first];
                END IF;
            END IF;
            BEGIN
                {{.Statement}};
                IF pgweir_first > pgweir_suspect THEN
                    pgweir_stride := least(pgweir_stride * 2, 512);
                END IF;
                pgweir_first := pgweir_last + 1;
            EXCEPTION WHEN data_exception OR integrity_constraint_violation OR plpgsql_error OR cardinality_violation OR program_limit_exceeded THEN
                IF pgweir_first > pgweir_suspect THEN
                    pgweir_stride := greatest(pgweir_stride / 2, 1);
                END IF;
                pgweir_suspect := pgweir_last;
                IF pgweir_last = pgweir_unit_ends[pgweir_first] THEN
                    GET STACKED DIAGNOSTICS pgweir_table := TABLE_NAME, pgweir_column := COLUMN_NAME, pgweir_constraint := CONSTRAINT_NAME;
                    pgweir_places := array_append(pgweir_places, pgweir_before + pgweir_first);
                    pgweir_codes := array_append(pgweir_codes, SQLSTATE);
                    pgweir_messages := array_append(pgweir_messages, left(SQLERRM, 500));
                    pgweir_tables := array_append(pgweir_tables, pgweir_table);
                    pgweir_columns := array_append(pgweir_columns, pgweir_column);
                    pgweir_constraints := array_append(pgweir_constraints, pgweir_constraint);
                    pgweir_first := pgweir_last + 1;
                END IF;
            END;
        END LOOP;
    END LOOP;
    CLOSE pgweir_pages;
    OPEN pgweir_faults NO SCROLL FOR
    SELECT * FROM unnest(pgweir_places, pgweir_codes, pgweir_messages, pgweir_tables, pgweir_columns, pgweir_constraints);
END
