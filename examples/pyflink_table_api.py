"""Paid trips and their mean fare for each minute and pickup zone, in PyFlink's Table API.

pgweir run pyflink_table_api.py    runs it
pgweir sql pyflink_table_api.py    prints the same job as SQL
"""

from pyflink.table import DataTypes, EnvironmentSettings, Schema, TableDescriptor, TableEnvironment
from pyflink.table.expressions import col, lit
from pyflink.table.window import Tumble

t_env = TableEnvironment.create(EnvironmentSettings.in_streaming_mode())

t_env.create_temporary_table(
    "rides",
    TableDescriptor.for_connector("kafka")
    .schema(
        Schema.new_builder()
        .column("PULocationID", DataTypes.INT())
        .column("total_amount", DataTypes.DOUBLE())
        .column("tpep_pickup_datetime", DataTypes.BIGINT())
        .column_by_expression("pickup_time", "TO_TIMESTAMP_LTZ(tpep_pickup_datetime, 3)")
        .watermark("pickup_time", "pickup_time - INTERVAL '5' SECOND")
        .build()
    )
    .option("topic", "rides")
    .option("properties.bootstrap.servers", "redpanda:29092")
    .option("scan.startup.mode", "earliest-offset")
    .format("json")
    .build(),
)

zone_minutes = (
    t_env.from_path("rides")
    .where(col("total_amount") > 0)
    .window(Tumble.over(lit(1).minutes).on(col("pickup_time")).alias("w"))
    .group_by(col("w"), col("PULocationID"))
    .select(
        col("w").start.alias("window_start"),
        col("PULocationID").alias("zone"),
        col("total_amount").count.alias("num_trips"),
        col("total_amount").avg.round(2).alias("mean_fare"),
    )
)

# A descriptor without a schema takes the query's columns.
zone_minutes.execute_insert(
    TableDescriptor.for_connector("jdbc")
    .option("url", "jdbc:postgresql://postgres:5432/postgres")
    .option("table-name", "zone_minutes")
    .option("username", "postgres")
    .option("password", "postgres")
    .build()
).wait()
