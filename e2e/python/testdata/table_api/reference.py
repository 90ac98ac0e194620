"""Runs every case as one job of real PyFlink, and writes the rows to expected.json. `make pyflink-conformance` runs this."""

import collections
import functools
import json
import os
import sys

from cases import HERE, all_cases
from pyflink.table import EnvironmentSettings, Table, TableEnvironment

t_env = TableEnvironment.create(EnvironmentSettings.in_streaming_mode())
t_env.get_config().set("parallelism.default", "1").set("python.executable", sys.executable)
counts = collections.Counter()
with functools.reduce(Table.union_all, all_cases(t_env)).execute().collect() as changes:
    for change in changes:
        counts[tuple(change)] += 1 if str(change.get_row_kind()).startswith("+") else -1
expected = collections.defaultdict(list)
for name, cells in sorted(counts.elements()):
    expected[name].append(cells)
with open(os.path.join(HERE, "expected.json"), "w") as file:
    print(json.dumps(expected, indent=1), file=file)
