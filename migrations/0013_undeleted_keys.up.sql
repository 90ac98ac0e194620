ALTER TABLE pgweir.refused_rows ADD COLUMN undeleted_key bytea;
COMMENT ON COLUMN pgweir.refused_rows.undeleted_key IS 'The encoded key of a group whose earlier row can''t be deleted. It finds that row after the group''s state is gone.';
