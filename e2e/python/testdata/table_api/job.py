"""Writes the rows of every case to the table results."""

from cases import as_text, batch_cases, declare, function_cases, streaming_cases
from pyflink.table import EnvironmentSettings, TableEnvironment

t_env = TableEnvironment.create(EnvironmentSettings.in_streaming_mode())
t_env.execute_sql("CREATE TABLE results (name STRING, cells STRING) WITH ('connector' = 'jdbc', 'table-name' = 'results')")
inserts = t_env.create_statement_set()
rides, zones = declare(t_env)
for _, table in as_text([*streaming_cases(t_env, rides, zones), *batch_cases(rides, zones), *function_cases(t_env, rides)]):
    inserts.add_insert("results", table)
inserts.execute().wait()
