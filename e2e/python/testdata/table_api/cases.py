"""Table API queries, which run both in pgweir (job.py) and in real PyFlink (reference.py)."""

import datetime
import decimal
import os

from pyflink.common import Row
from pyflink.table import DataTypes, FormatDescriptor, Schema, TableDescriptor
from pyflink.table import expressions as E
from pyflink.table.expression import TimeIntervalUnit, TimePointUnit
from pyflink.table.expressions import call, call_sql, col, lit
from pyflink.table.udf import ScalarFunction, udf, udtf
from pyflink.table.window import Over, Session, Slide, Tumble

HERE = os.path.dirname(os.path.abspath(__file__))
STRING = DataTypes.STRING()


def json_file(name, schema):
    json = FormatDescriptor.for_format("json").option("ignore-parse-errors", "false").build()
    path = os.path.join(HERE, name)
    return TableDescriptor.for_connector("filesystem").schema(schema.build()).option("path", path).format(json).build()


def declare(t_env):
    t_env.get_config().set_local_timezone("UTC")
    rides = (
        Schema.new_builder()
        .column("id", DataTypes.INT())
        .column("zone", "INT")
        .column("rider", STRING)
        .column("fare", DataTypes.DECIMAL(6, 2))
        .column("tip", DataTypes.BIGINT())
        .column("tags", DataTypes.ARRAY(STRING))
        .column("car", DataTypes.ROW([DataTypes.FIELD("make", STRING), DataTypes.FIELD("seats", DataTypes.INT())]))
        .column("ts", DataTypes.TIMESTAMP(3))
        .column_by_expression("total", "fare + IFNULL(tip, 0)")
        .watermark("ts", "ts - INTERVAL '5' SECOND")
    )
    t_env.create_temporary_table("rides", json_file("rides.jsonl", rides))
    zones = Schema.new_builder().from_fields(["zone_id", "name"], [DataTypes.INT(), STRING])
    return t_env.from_path("rides"), t_env.from_descriptor(json_file("zones.jsonl", zones))


def expression_cases(rides):
    id_, zone, rider, fare, tip, tags, ts = map(col, ["id", "zone", "rider", "fare", "tip", "tags", "ts"])
    some = rides.where(id_ <= 5)
    yield "arithmetic", some.select(id_ + 1, 10 - id_, id_ * fare, id_ / 2, id_ / 2.0, id_ % 3, id_**2, -id_, id_ - -1, abs(id_ - 3))
    yield "numbers", some.select(fare.round(1), fare.floor(), fare.ceil(), id_.sqrt.round(3), fare.sign, id_.log(2.0).round(3))
    yield "plus_on_strings", some.select(rider + "!", "#" + id_.cast(STRING), rider + rider, rider + id_)
    yield "conditions", some.select(
        (id_ > 2) & (zone != 1),
        (id_ < 2) | ~(tip >= 1),
        tip.is_null,
        (tip > 0).is_not_true,
        id_.between(2, 4),
        id_.not_between(2, 4),
        zone.in_(1, 3),
        (zone == 1).then("one", "not"),
        E.if_then_else(tip.is_not_null, tip, 0),
        tip.if_null(-1),
        E.coalesce(rider, "nobody"),
        E.and_(id_ > 1, id_ < 5, zone > 1),
        E.not_(E.or_(id_ == 1, id_ == 2)),
    )
    yield "strings", some.select(
        rider.upper_case,
        rider.init_cap,
        rider.char_length,
        rider.trim(),
        rider.trim_leading(),
        rider.substring(2, 3),
        rider.substr(3),
        rider.replace("a", "'"),
        rider.like("%a_e%"),
        rider.similar("(A|g)%"),
        lit("a").position(rider),
        rider.locate("xx alan x"),
        rider.instr("a"),
        rider.lpad(14, "."),
        rider.left(2),
        rider.overlay("##", 2),
        rider.regexp_replace("[aeiou]", "*"),
        rider.regexp_extract("([a-z]+)_", 1),
        rider.split_index(" ", 0),
        rider.starts_with("A"),
        rider.md5,
        rider.to_base64,
        E.concat(rider, "-", rider),
        E.concat_ws("/", rider, "x"),
    )
    yield "times", some.select(
        ts.cast(DataTypes.DATE()),
        ts.extract(TimeIntervalUnit.MINUTE),
        ts.floor(TimeIntervalUnit.MINUTE),
        ts + lit(90).seconds,
        ts - lit(1).month,
        ts + lit(1500).millis,
        E.date_format(ts, "HH:mm"),
        E.timestamp_diff(TimePointUnit.SECOND, lit("2024-05-01 12:00:00").to_timestamp, ts),
        call("TO_TIMESTAMP_LTZ", id_ * 1000, 3),
    )
    yield "nested", some.select(
        tags.at(1),
        tags.cardinality,
        tags.array_contains("a"),
        call("ARRAY_JOIN", tags, "+"),
        col("car").get("make"),
        col("car").get(1).alias("seats"),
        E.array(id_, zone),
        E.map_("k", id_).at("k"),
    )
    yield "flatten", some.select(id_, col("car").flatten)
    yield "json", some.select(
        lit('{"a": {"b": 7}}').json_value("$.a.b", DataTypes.INT()),
        rider.is_json(),
    )
    yield "literals", rides.where(id_ == 1).select(
        lit(0.1) * 3,
        lit("it's ${HOME}\n--"),
        lit(True),
        lit("2024-02-29").to_date,
        lit(5, DataTypes.INT().not_null()),
        E.null_of(STRING),
        lit("x").try_cast(DataTypes.INT()).alias("tried"),
    )
    yield "calls", some.select(call("UPPER", rider), call("greatest", id_, zone), call_sql("id * 2 + zone") * 2)


def relation_cases(t_env, rides, zones):
    id_, zone, fare, tip, ts, w = map(col, ["id", "zone", "fare", "tip", "ts", "w"])
    narrow = rides.select(rides.id, rides.zone, rides.fare)
    yield "filter", rides.filter(fare > 20).select(id_, col("total"))
    yield "columns", narrow.add_columns((fare * 2).alias("twice")).rename_columns(zone.alias("area")).drop_columns(fare)
    yield "replace_columns", narrow.add_or_replace_columns((zone + 10).alias("zone"), lit(1).alias("one"))
    yield "alias", narrow.alias("a", "b").select(col("*"))
    yield "column_sets", rides.select(E.with_columns(E.range_("id", "rider"))).select(E.without_columns(zone))
    yield "distinct", rides.select(zone).distinct()
    yield "union_all", narrow.where(id_ < 3).union_all(narrow.where(id_ < 2))
    yield "group_by", rides.group_by(zone).select(
        zone,
        lit(1).count.alias("n"),
        tip.count.alias("tips"),
        tip.sum.alias("tipped"),
        tip.sum0.alias("tipped0"),
        fare.avg.alias("mean"),
        (fare.max - fare.min).alias("spread"),
        col("rider").count.distinct.alias("riders"),
    )
    yield "group_by_alias", rides.group_by((id_ % 2).alias("odd")).select(col("odd"), call("sum", fare).alias("fares"))
    yield "global_aggregate", rides.select(id_.max.alias("last"))
    minute = lit(1).minutes
    for name, window in {
        "tumble": Tumble.over(lit(2).minutes),
        "slide": Slide.over(lit(3).minutes).every(minute),
        "session": Session.with_gap(lit(90).seconds),
    }.items():
        grouped = rides.window(window.on(ts).alias("w")).group_by(w, zone)
        yield name, grouped.select(zone, w.start.alias("first"), w.end.alias("last"), w.rowtime.alias("at"), fare.sum.alias("fares"))
    for name, preceding in {"over_all": E.UNBOUNDED_RANGE, "over_rows": E.row_interval(2), "over_range": lit(2).minutes}.items():
        over = Over.partition_by(zone).order_by(ts).preceding(preceding).alias("w")
        yield name, rides.over_window(over).select(id_, fare.sum.over(w).alias("fares"), id_.count.over(w).alias("n"))
    same_zone = zone == col("zone_id")
    yield "join", narrow.join(zones, same_zone)
    yield "join_where", narrow.join(zones).where(same_zone & (fare > 10)).select(id_, zones.name)
    yield "left_outer_join", narrow.left_outer_join(zones, same_zone)
    yield "right_outer_join", narrow.right_outer_join(zones, same_zone)
    yield "full_outer_join", narrow.full_outer_join(zones, same_zone)
    yield "in_table", narrow.where(zone.in_(zones.select(col("zone_id"))))
    t_env.create_temporary_view("dear", narrow.where(fare > 20))
    yield "view", t_env.sql_query("SELECT zone, MAX(fare) AS top FROM dear GROUP BY zone").where(zone > 1)
    yield "table_in_sql", t_env.sql_query(f"SELECT id FROM {narrow} WHERE zone = 2")
    yield "elements", t_env.from_elements([(1, "a", 2.5, [1, 2]), (2, None, -1.0, [3])])
    yield "named_elements", t_env.from_elements([(3, "b"), (4, "b")], ["n", "k"]).group_by(col("k")).select(col("k"), col("n").sum.alias("n"))
    typed = DataTypes.ROW([DataTypes.FIELD("d", DataTypes.DECIMAL(5, 2)), DataTypes.FIELD("t", DataTypes.TIMESTAMP(3))])
    yield "typed_elements", t_env.from_elements([(decimal.Decimal("1.5"), datetime.datetime(2024, 1, 2, 3, 4, 5))], typed)


def batch_cases(rides, zones):
    """PyFlink's Table API has these in batch mode only."""
    ridden, known = rides.select(col("zone")), zones.select(col("zone_id").alias("zone"))
    early = rides.where(col("id") < 7).select(col("zone"))
    yield "union", ridden.union(known)
    yield "intersect", ridden.intersect(known)
    yield "intersect_all", ridden.intersect_all(early)
    yield "minus", known.minus(ridden)
    yield "minus_all", ridden.minus_all(known)
    dearest = rides.select(col("id"), col("fare")).order_by(col("fare").desc, col("id").asc)
    yield "fetch", dearest.fetch(3)
    yield "offset", dearest.offset(2).fetch(2)
    yield "limit", dearest.limit(2, 1)


def function_cases(t_env, rides):
    id_, rider, fare, tip, tags, ts = map(col, ["id", "rider", "fare", "tip", "tags", "ts"])

    class Scaled(ScalarFunction):
        def open(self, function_context):
            self.factor = 3

        def eval(self, number):
            return None if number is None else number * self.factor

    @udtf(result_types=[STRING, DataTypes.INT()])
    def words(text):
        for word in (text or "").split():
            yield word, len(word)

    described = udf(lambda value: f"{type(value).__name__} {value}", result_type=STRING)
    halved = udf(lambda amount: None if amount is None else amount / 2, result_type=DataTypes.DECIMAL(38, 18))
    later = udf(lambda time: time + datetime.timedelta(hours=1), result_type=DataTypes.TIMESTAMP(3))
    scaled = udf(Scaled(), result_type=DataTypes.BIGINT())
    counted = udtf(lambda end: range(end), result_types=DataTypes.INT())
    pair = DataTypes.ROW([DataTypes.FIELD("twice", DataTypes.INT()), DataTypes.FIELD("who", STRING)])
    named = rides.select(id_, rider)
    t_env.create_temporary_function("scaled", scaled)
    yield "udf_arguments", rides.select(*(described(value).alias(f"c{i}") for i, value in enumerate([id_, rider, tip, tags, ts, id_ > 2])))
    yield "udf_results", rides.select(halved(fare).alias("half"), later(ts).alias("later"), scaled(tip).alias("tip"))
    yield "udf_in_sql", t_env.sql_query("SELECT zone, SUM(scaled(tip)) AS tips FROM rides WHERE scaled(id) > 6 GROUP BY zone")
    yield "join_lateral", named.join_lateral(words(rider).alias("word", "letters"))
    yield "left_outer_join_lateral", named.left_outer_join_lateral(words(rider).alias("word", "letters"))
    yield "left_outer_join_lateral_unmatched", named.left_outer_join_lateral(counted(id_ % 3).alias("n"))
    yield "map", named.map(udf(lambda ride: Row(ride.id * 2, ride.rider), result_type=pair)).alias("twice", "who")
    yield "flat_map", named.flat_map(udtf(lambda ride: range(ride.id % 3), result_types=DataTypes.INT())).alias("n")


def streaming_cases(t_env, rides, zones):
    return [*expression_cases(rides), *relation_cases(t_env, rides, zones)]


def as_text(cases):
    """Yields each case's name, and a table that has the name and each of the case's rows as text."""
    for name, table in cases:
        columns = table.get_resolved_schema().get_column_names()
        # The names that PyFlink makes up for expressions are not compared.
        labels = ["" if name in ("arithmetic", "times", "literals", "strings") else f"{column}=" for column in columns]
        cells = [E.concat(label, col(column).cast(STRING).if_null("NULL")) for label, column in zip(labels, columns)]
        yield name, table.select(lit(name).cast(STRING).alias("name"), E.concat_ws(" | ", *cells).alias("cells"))
