"""Writes the rows of every case to the table results."""

from cases import all_cases
from pyflink.table import EnvironmentSettings, TableEnvironment

t_env = TableEnvironment.create(EnvironmentSettings.in_streaming_mode())
t_env.execute_sql("CREATE TABLE results (name STRING, cells STRING) WITH ('connector' = 'jdbc', 'table-name' = 'results')")
inserts = t_env.create_statement_set()
for _, table in all_cases(t_env):
    inserts.add_insert("results", table)
inserts.execute().wait()
