"""Trips and revenue for each hour and pickup zone, as a PyFlink script that submits SQL.

pgweir run pyflink_sql.py
"""

from pyflink.datastream import StreamExecutionEnvironment
from pyflink.table import EnvironmentSettings, StreamTableEnvironment


def declare_rides(t_env: StreamTableEnvironment) -> str:
    name = "rides"
    t_env.execute_sql(f"""
        CREATE TABLE {name} (
          PULocationID INT,
          total_amount DOUBLE,
          tpep_pickup_datetime BIGINT, -- milliseconds since 1970
          pickup_time AS TO_TIMESTAMP_LTZ(tpep_pickup_datetime, 3),
          WATERMARK FOR pickup_time AS pickup_time - INTERVAL '5' SECOND
        ) WITH (
          'connector' = 'kafka',
          'topic' = 'rides',
          'properties.bootstrap.servers' = 'redpanda:29092',
          'scan.startup.mode' = 'earliest-offset',
          'format' = 'json'
        )
    """)
    return name


def declare_results(t_env: StreamTableEnvironment) -> str:
    name = "zone_hours"
    t_env.execute_sql(f"""
        CREATE TABLE {name} (
          window_start TIMESTAMP(3),
          PULocationID INT,
          num_trips BIGINT,
          total_revenue DOUBLE,
          PRIMARY KEY (window_start, PULocationID) NOT ENFORCED
        ) WITH (
          'connector' = 'jdbc',
          'url' = 'jdbc:postgresql://postgres:5432/postgres',
          'table-name' = '{name}',
          'username' = 'postgres',
          'password' = 'postgres'
        )
    """)
    return name


def main() -> None:
    # These tune Flink's runtime. pgweir accepts them, and they have no effect.
    env = StreamExecutionEnvironment.get_execution_environment()
    env.enable_checkpointing(10_000)
    env.set_parallelism(3)
    t_env = StreamTableEnvironment.create(env, environment_settings=EnvironmentSettings.in_streaming_mode())

    rides = declare_rides(t_env)
    results = declare_results(t_env)
    # At wait() the script ends, and pgweir starts its job.
    t_env.execute_sql(f"""
        INSERT INTO {results}
        SELECT window_start, PULocationID, COUNT(*), SUM(total_amount)
        FROM TABLE(TUMBLE(TABLE {rides}, DESCRIPTOR(pickup_time), INTERVAL '1' HOUR))
        GROUP BY window_start, PULocationID
    """).wait()


if __name__ == "__main__":
    main()
