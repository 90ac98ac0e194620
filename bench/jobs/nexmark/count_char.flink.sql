-- The function of q14, from bench/jvm/flink.
CREATE FUNCTION count_char AS 'CountChar';
