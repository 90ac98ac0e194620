"""Tells from the script's source whether it could submit anything more.

The answer goes by names alone, and errs towards yes.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from types import FrameType

from pyflink._pgweir import places

# PyFlink's methods that lead to a submission. Not `execute`, which is also every database cursor's.
_SUBMITTING = frozenset({"execute_sql", "execute_insert", "insert_into", "add_insert", "add_insert_sql", "sql_query"})
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_REPEATING = (ast.For, ast.AsyncFor, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


def _names_in(node: ast.AST) -> set[str]:
    names = set()
    for part in ast.walk(node):
        if isinstance(part, ast.Name):
            names.add(part.id)
        elif isinstance(part, ast.Attribute):
            names.add(part.attr)
        elif isinstance(part, ast.alias):
            names.add(part.name)
        elif isinstance(part, ast.Call) and isinstance(part.func, ast.Attribute) and not part.args:
            names.add(part.func.attr + "()")
    return names


def _definitions(tree: ast.Module) -> Iterator[tuple[set[str], set[str]]]:
    """Yields the names that each definition or assignment gives, with the names that it uses."""
    for node in ast.walk(tree):
        if isinstance(node, (*_FUNCTIONS, ast.ClassDef)):
            yield {node.name}, _names_in(node)
        elif isinstance(node, ast.alias) and node.asname:
            yield {node.asname}, {node.name}
        elif isinstance(node, ast.Assign):
            # The result of a call is taken to be data, though it may hold a function among its arguments.
            sources = [*node.value.args, *node.value.keywords] if isinstance(node.value, ast.Call) else [node.value]
            yield set().union(*map(_names_in, node.targets)) - {"self"}, set().union(*map(_names_in, sources))


def _submitting_names() -> set[str]:
    definitions = [definition for file in places.user_files() for definition in _definitions(places.tree_of(file))]
    names = {*_SUBMITTING, "execute()"}
    while True:
        further = {name for given, used in definitions if used & names for name in given} - names
        if not further:
            return names
        names |= further


def _still_to_run(node: ast.AST, line: int) -> Iterator[ast.AST]:
    """Yields the code under a node that may run after the given line, in the same frame."""
    for child in ast.iter_child_nodes(node):
        first = getattr(child, "lineno", None)
        if first is None:
            yield from _still_to_run(child, line)
        elif isinstance(child, ast.ExceptHandler) and first > line:
            continue  # it is for failures, and the script is stopped without one
        elif first > line:
            if not isinstance(child, (*_FUNCTIONS, ast.ClassDef)):
                yield child
        elif line <= getattr(child, "end_lineno", first):
            if isinstance(child, (ast.While, *_REPEATING)):
                yield child
            else:
                yield from _still_to_run(child, line)


def _scope_of(frame: FrameType) -> ast.AST:
    tree = places.tree_of(frame.f_code.co_filename)
    for node in ast.walk(tree):
        if isinstance(node, _FUNCTIONS) and node.name == frame.f_code.co_name:
            last = node.end_lineno or node.lineno
            if node.lineno <= frame.f_lineno <= last:
                return node
    return tree


def _calls_a_variable(node: ast.AST) -> bool:
    """Reports whether a loop calls the things that it goes through, which could be any functions."""
    targets = [part.target for part in ast.walk(node) if isinstance(part, (ast.For, ast.comprehension))]
    variables = set().union(*map(_names_in, targets))
    return any(isinstance(part, ast.Call) and _names_in(part.func) <= variables for part in ast.walk(node))


def may_submit_more(frame: FrameType) -> bool:
    submitting = _submitting_names()
    return any(
        _names_in(node) & submitting or _calls_a_variable(node)
        for user_frame in places.user_frames(frame)
        for node in _still_to_run(_scope_of(user_frame), user_frame.f_lineno)
    )


def is_in_while_loop(frame: FrameType) -> bool:
    return any(
        isinstance(node, ast.While) and node.lineno <= user_frame.f_lineno
        for user_frame in places.user_frames(frame)
        for node in _still_to_run(_scope_of(user_frame), user_frame.f_lineno)
    )
