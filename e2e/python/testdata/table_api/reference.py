"""Runs every case on real PyFlink, and writes the rows to expected.json. `make pyflink-conformance` runs this."""

import collections
import functools
import json
import os

from cases import HERE, as_text, batch_cases, declare, function_cases, streaming_cases
from pyflink.table import EnvironmentSettings, Table, TableEnvironment

t_env = TableEnvironment.create(EnvironmentSettings.in_streaming_mode())
t_env.get_config().set("parallelism.default", "1")
rides, zones = declare(t_env)
tables = dict(as_text(streaming_cases(t_env, rides, zones)))
function_tables = dict(as_text(function_cases(t_env, rides)))
batch_tables = dict(as_text(batch_cases(*declare(TableEnvironment.create(EnvironmentSettings.in_batch_mode())))))
# Flink's planner can fail on a union that has a subquery or a function in it, so each such case is a job of its own.
subquery = tables.pop("in_table")
jobs = [functools.reduce(Table.union_all, tables.values()), subquery, *function_tables.values(), *batch_tables.values()]
counts = collections.Counter()
for job in jobs:
    with job.execute().collect() as changes:
        for change in changes:
            counts[tuple(change)] += 1 if str(change.get_row_kind()).startswith("+") else -1
expected = collections.defaultdict(list)
for name, cells in sorted(counts.elements()):
    expected[name].append(cells)
with open(os.path.join(HERE, "expected.json"), "w") as file:
    print(json.dumps(expected, indent=1), file=file)
