"""What pgweir gives to `python -c`. It reads the pyflink package from standard input, and starts it.

The package is imported from memory, so it needs no writable disk and hides any installed PyFlink.
"""

from __future__ import annotations

import sys

# The working directory may have a json.py of its own.
if sys.path[0] == "":
    del sys.path[0]

import importlib.abc
import importlib.machinery
import json
from collections.abc import Sequence
from types import ModuleType


class Importer(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """Imports every module under pyflink. A name that the package lacks becomes a placeholder."""

    def __init__(self, sources: dict[str, str]) -> None:
        self.sources = sources

    def file_of(self, module: str) -> str | None:
        stem = module.replace(".", "/")
        return next((file for file in (stem + ".py", stem + "/__init__.py") if file in self.sources), None)

    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        if fullname.partition(".")[0] != "pyflink":
            return None
        file = self.file_of(fullname)
        return importlib.machinery.ModuleSpec(fullname, self, is_package=file is None or file.endswith("__init__.py"))

    def exec_module(self, module: ModuleType) -> None:
        file = self.file_of(module.__name__)
        if file is not None:
            exec(compile(self.sources[file], f"<{file}>", "exec", dont_inherit=True), module.__dict__)
        if module.__name__ != "pyflink" and not module.__name__.startswith("pyflink._pgweir"):
            from pyflink._pgweir.unsupported import OpenModule

            module.__class__ = OpenModule


def main() -> None:
    if sys.version_info < (3, 9):  # noqa: UP036 - this is where an older Python is told
        sys.exit(f"pgweir needs Python 3.9 or later, and this is {sys.version.split()[0]}; name another in PGWEIR_PYTHON")
    request = json.loads(sys.stdin.buffer.readline())
    sys.meta_path.insert(0, Importer(request["modules"]))

    from pyflink._pgweir.launch import launch

    launch(request["path"], request["source"])


main()
