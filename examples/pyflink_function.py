"""Each ride with its price per mile and a class for it, computed by functions in Python.

pgweir run pyflink_function.py

A ride of no distance makes per_mile raise. That ride goes to pgweir.dead_letters, and the job goes on.
"""

import bisect

from pyflink.table import DataTypes, EnvironmentSettings, TableEnvironment
from pyflink.table.udf import udf


@udf(result_type=DataTypes.DOUBLE())
def per_mile(amount: float, miles: float) -> float:
    return round(amount / miles, 2)


@udf(result_type=DataTypes.STRING())
def price_class(price: float) -> str:
    return ["cheap", "usual", "dear"][bisect.bisect([4, 10], price)]


t_env = TableEnvironment.create(EnvironmentSettings.in_streaming_mode())
t_env.create_temporary_function("per_mile", per_mile)
t_env.create_temporary_function("price_class", price_class)

t_env.execute_sql("""
    CREATE TABLE rides (PULocationID INT, trip_distance DOUBLE, total_amount DOUBLE) WITH (
      'connector' = 'kafka',
      'topic' = 'rides',
      'properties.bootstrap.servers' = 'redpanda:29092',
      'scan.startup.mode' = 'earliest-offset',
      'format' = 'json'
    )
""")

t_env.execute_sql("""
    CREATE TABLE ride_prices (zone INT, per_mile DOUBLE, price_class STRING) WITH (
      'connector' = 'jdbc',
      'url' = 'jdbc:postgresql://postgres:5432/postgres',
      'table-name' = 'ride_prices',
      'username' = 'postgres',
      'password' = 'postgres'
    )
""")

t_env.execute_sql("""
    INSERT INTO ride_prices
    SELECT PULocationID, price, price_class(price)
    FROM (SELECT PULocationID, per_mile(total_amount, trip_distance) AS price FROM rides)
""").wait()
