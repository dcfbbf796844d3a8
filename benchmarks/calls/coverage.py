"""Which public names have no entry in the table."""

import inspect
from importlib import import_module

import click

import regnet_fast as rf
from regnet_fast import cli

from .table import CALLS, WITHIN

_PACKAGES = [*(name for name in rf._PACKAGES if name != "bench"), "report"]
# Look-ups, settings and bookkeeping, whose time does not depend on the data.
_NO_WORK = {
    *("tables", "cell_scores", "feature_scores", "finished", "top_tfs", "names", "span", "states"),
    *("examples", "safe_name", "use_instruction_set", "add", "copy", "frame"),
}
_NOT_TIMED = {"regnet-fast bench", "io.Result.regulations", "cregulon.CRegulonResult.regulations"}


def missing():
    """The public names without an entry, and the entries that name nothing public."""
    public = {*_functions(), *_commands(cli.command, "regnet-fast")}
    timed = {name.split(",")[0] for calls in CALLS.values() for name in calls}
    listed = timed.union(*(names for call, names in WITHIN.items() if call in timed))
    with_work = {name for name in public - _NOT_TIMED if name.rpartition(".")[2] not in _NO_WORK}
    return sorted(with_work - listed), sorted(listed - public)


def _functions():
    for package in _PACKAGES:
        module = import_module(f"regnet_fast.{package}")
        for name in _public(module):
            item = getattr(module, name)
            if inspect.isclass(item):
                methods = [key for key, value in vars(item).items() if inspect.isfunction(value)]
                yield from (f"{package}.{name}.{key}" for key in methods if not key.startswith("_"))
            elif callable(item):
                yield f"{package}.{name}"


def _public(module):
    return getattr(module, "__all__", [name for name in vars(module) if not name.startswith("_")])


def _commands(command, name):
    if not isinstance(command, click.Group):
        return [name]
    context = click.Context(command)
    parts = {part: command.get_command(context, part) for part in command.list_commands(context)}
    return [found for part, inner in parts.items() for found in _commands(inner, f"{name} {part}")]
