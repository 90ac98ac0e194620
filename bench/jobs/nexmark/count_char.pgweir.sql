-- The function of q14, which the benchmark creates in Postgres.
CREATE FUNCTION count_char(STRING, STRING) RETURNS BIGINT AS 'count_char' LANGUAGE POSTGRES;
