"""Declares the function that doubled.sql calls."""

from pyflink.table import EnvironmentSettings, TableEnvironment
from pyflink.table.udf import udf


@udf(result_type="DOUBLE")
def doubled(amount: float) -> float:
    return 2 * amount


t_env = TableEnvironment.create(EnvironmentSettings.in_streaming_mode())
t_env.create_temporary_function("doubled", doubled)
