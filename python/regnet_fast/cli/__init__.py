"""The ``regnet-fast`` command. Its modules import the library only once a command runs."""

import logging
import sys
import warnings
from importlib import import_module

import click

from .. import __version__
from ..runtime import log

_COMMANDS = ("run", "demo", "cregulon", "simic", "smogt", "walk", "export", "bench", "info")
_USER_ERRORS = (ValueError, OSError, MemoryError, ImportError, RuntimeError)
_INTERRUPTED = 130


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"{__name__}.{cmd_name}").command if cmd_name in _COMMANDS else None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(__version__, prog_name="regnet-fast")
def command() -> None:
    """Gene regulatory networks from single-cell data. Start with: regnet-fast demo --out demo"""


def main(args: list[str] | None = None) -> int:
    """Run a command. The exit code is 1 for an error, 2 for wrong usage and 130 for Ctrl-C."""
    handler = logging.StreamHandler()
    log.addHandler(handler)
    log.setLevel(logging.INFO if sys.stderr.isatty() else logging.WARNING)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: log.warning("Warning: %s", message)
            return command.main(args, prog_name="regnet-fast", standalone_mode=False) or 0
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return error.exit_code
    except click.ClickException as error:
        return _fail(error.format_message(), error.exit_code)
    except click.Abort:
        return _fail("interrupted", _INTERRUPTED)
    except Exception as error:
        log.debug("The error arose here:", exc_info=True)
        return _fail(_describe(error), 1)
    finally:
        log.removeHandler(handler)
        log.setLevel(logging.NOTSET)


def _describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror and error.filename:
        return f"{error.filename}: {error.strerror}"
    if isinstance(error, _USER_ERRORS):
        return str(error) or type(error).__name__
    return f"unexpected {type(error).__name__}: {error} (-vv shows the traceback)"


def _fail(message: str, code: int) -> int:
    click.echo("Error: " + " ".join(message.split()), err=True)
    return code
