"""Runs every case on real PyFlink, and writes the rows to expected.json. `make pyflink-conformance` runs this."""

import collections
import functools
import json
import os

from cases import HERE, all_cases
from pyflink.table import EnvironmentSettings, Table, TableEnvironment

t_env = TableEnvironment.create(EnvironmentSettings.in_streaming_mode())
t_env.get_config().set("parallelism.default", "1")
tables = dict(all_cases(t_env))
# Flink's planner can fail on a union that has a subquery in it, so that case is a job of its own.
subquery = tables.pop("in_table")
jobs = [functools.reduce(Table.union_all, tables.values()), subquery]
counts = collections.Counter()
for result in [job.execute() for job in jobs]:
    with result.collect() as changes:
        for change in changes:
            counts[tuple(change)] += 1 if str(change.get_row_kind()).startswith("+") else -1
expected = collections.defaultdict(list)
for name, cells in sorted(counts.elements()):
    expected[name].append(cells)
with open(os.path.join(HERE, "expected.json"), "w") as file:
    print(json.dumps(expected, indent=1), file=file)
