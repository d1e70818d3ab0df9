"""The `lutwise` command.

Each command is the function `command` in a module of the same name. It returns a `Result`, and
imports what it needs inside the function, so that `--help` stays quick.
"""

import inspect
import io
import json
import logging
import os
import signal
import sys
from collections.abc import Callable, Sequence
from functools import wraps
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules
from threading import Timer
from typing import Annotated, Any

import typer

from lutwise.errors import CheckError, InputError
from lutwise.files import protecting, refuse_input

from .options import DIALECT
from .result import Result

_HELP = """Train tiny neural networks and run them in one clock on iCE40 FPGAs.

Start with: lutwise demo"""
_FIRST = ("demo", "train", "predict", "score", "show", "verify", "export", "build", "flash")
_OUTPUTS = ("out", "waveform")  # every other path that a command takes is an input
_EDITORS = ("calibrate",)  # commands whose job is to change the file that they read
_JSON = inspect.Parameter(
    "as_json",
    inspect.Parameter.KEYWORD_ONLY,
    default=False,
    annotation=Annotated[bool, typer.Option("--json", help="Print one JSON object.")],
)


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command line. Returns 0 for success, 1 for a failed check and 2 for bad input."""
    without_pandas = _WithoutPandas()
    if argv is None:
        argv = sys.argv[1:]
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # clean up as for Ctrl-C
        sys.unraisablehook = _interrupt_again
        sys.meta_path.insert(0, without_pandas)
        if isinstance(sys.stdout, io.TextIOWrapper):  # labels come in any script
            sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    log, handler = logging.getLogger("lutwise"), _Stderr()
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    try:
        application(argv)(list(argv), prog_name="lutwise")
    except SystemExit as stop:
        return int(stop.code or 0)
    finally:
        log.removeHandler(handler)
        sys.meta_path[:] = [finder for finder in sys.meta_path if finder is not without_pandas]
    return 0


def _interrupt_again(lost: Any) -> None:
    """Python drops a Ctrl-C that lands in a finaliser, and Amaranth runs thousands of those."""
    if isinstance(lost.exc_value, KeyboardInterrupt):
        Timer(0.01, os.kill, (os.getpid(), signal.SIGTERM)).start()
    else:
        sys.__unraisablehook__(lost)


class _WithoutPandas:
    """No command needs pandas, but Arrow imports it if it can, which doubles a quick one's time.

    `sys.modules["pandas"] = None` will not do: scikit-learn takes any entry there for the module.
    """

    def find_spec(self, name: str, *_: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError("lutwise's commands do not use pandas", name=name)


class _Stderr(logging.Handler):
    """Notices share the progress bar's console, which keeps them above the bar."""

    def emit(self, record: logging.LogRecord) -> None:
        from lutwise.progress import console

        console.out(record.getMessage(), highlight=False)


def application(argv: Sequence[str] = ()) -> typer.Typer:
    """Every command, or only the one that `argv` names."""
    app = typer.Typer(
        help=_HELP,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    app.callback()(_top)
    found = [module.name for module in iter_modules(__path__) if module.name[0] != "_"]
    names = [name for name in dict.fromkeys([*_FIRST, *found]) if name in found]
    for name in [argv[0]] if argv and argv[0] in names else names:
        if command := getattr(import_module(f"{__name__}.{name}"), "command", None):
            summary = inspect.cleandoc(command.__doc__).split("\n\n")[0]
            command = command if name in _EDITORS else _sparing_inputs(command)
            app.command(name, short_help=summary)(_as_typer_command(command))
    return app


def _version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print("lutwise", version("lutwise"))
        raise typer.Exit


def _top(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_version)
    ] = False,
) -> None:
    pass


def _as_typer_command(command: Callable[..., Result]) -> Callable[..., None]:
    """Give a command the shared options, its exit code, and errors without tracebacks."""

    def run(*, as_json: bool, **arguments: Any) -> None:
        try:
            result = command(**arguments)
            _print(json.dumps(result.facts, default=_plain) if as_json else result.text)
        except (InputError, CheckError, OSError, MemoryError, KeyboardInterrupt) as error:
            message, code = _explain(error)
            print(f"lutwise: {message}", file=sys.stderr)
            if as_json:
                _print(json.dumps({"error": message}))
            raise typer.Exit(code) from None
        raise typer.Exit(0 if result.passed else 1)

    own = dict(inspect.signature(command, eval_str=True).parameters)
    dialect = DIALECT if own.pop("dialect", None) else {}
    shared = [_JSON.replace(name=n, annotation=kind, default=None) for n, kind in dialect.items()]
    parameters = [*own.values(), *shared, _JSON]
    run.__doc__ = command.__doc__
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return run


def _sparing_inputs(command: Callable[..., Result]) -> Callable[..., Result]:
    """Keep a command from writing over a file that it was given to read."""

    @wraps(command)
    def run(**arguments: Any) -> Result:
        inputs = (value for name, value in arguments.items() if name not in _OUTPUTS)
        with protecting(*(value for value in inputs if isinstance(value, Path | list))):
            for out in filter(None, map(arguments.get, _OUTPUTS)):
                refuse_input(out)
            return command(**arguments)

    return run


def _print(text: str) -> None:
    try:
        print(text, end="\n" if text and not text.endswith("\n") else "", flush=True)
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or exit flushes again
        if not isinstance(error, BrokenPipeError):  # `| head` has all that it wants
            raise OSError(error.errno, error.strerror, "standard output") from None


def _explain(error: BaseException) -> tuple[str, int]:
    match error:
        case KeyboardInterrupt():
            return "interrupted", 130
        case MemoryError():
            return "out of memory; use fewer rows, fewer features or a smaller network", 2
        case OSError(filename=path, strerror=cause) if path:
            return f"{path}: {cause}", 2
    return str(error), 1 if isinstance(error, CheckError) else 2


def _plain(value: Any) -> Any:
    """Paths and numpy's types, for JSON."""
    return os.fspath(value) if isinstance(value, os.PathLike) else value.tolist()
