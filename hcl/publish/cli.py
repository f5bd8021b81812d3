"""The ``hcl`` command."""

import argparse
import os
import signal
import sys
from importlib.util import find_spec
from pathlib import Path

from hcl import __version__
from hcl.publish import Failure
from hcl.publish.notebooks import Notebook, all_names


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("hcl", description="Rerun the book's notebooks.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True)
    listing = commands.add_parser("list", help="list the notebooks, or one notebook's parameters")
    listing.add_argument("notebook", nargs="?")
    run = commands.add_parser("run", help="run one notebook; write it, its page and its tables")
    run.add_argument("notebook")
    run.add_argument(
        "-p",
        "--parameter",
        nargs=2,
        action="append",
        default=[],
        metavar=("NAME", "VALUE"),
        help="set a parameter; 'hcl list NOTEBOOK' shows them",
    )
    run.add_argument("-o", "--output", type=Path, metavar="DIR", help="default: out/NOTEBOOK")
    run.add_argument(
        "--vary", nargs=2, metavar=("NAME", "A,B,C"), help="run each value, and compare them"
    )
    record = commands.add_parser("record", help="write the record of the long runs")
    record.add_argument("notebooks", nargs="*", metavar="NOTEBOOK", help="default: all")
    action = record.add_mutually_exclusive_group()
    action.add_argument("--fresh", action="store_true", help="recompute unchanged runs too")
    action.add_argument("--check", action="store_true", help="recompute and compare; write nothing")
    notebooks = commands.add_parser("notebooks", help="write the chapters for use in Jupyter")
    notebooks.add_argument("-o", "--output", type=Path, required=True, metavar="DIR")
    notebooks.add_argument("--solutions", action="store_true", help="solutions in place of stubs")
    book = commands.add_parser("book", help="run the notebooks, and build the book")
    book.add_argument("--params", type=Path, metavar="FILE", help="YAML: parameters per notebook")
    pdf = commands.add_parser("pdf", help="print a built book as DIR/hcl.pdf")
    for command in book, pdf:
        command.add_argument(
            "-o", "--output", type=Path, default="_build", metavar="DIR", help="default: _build"
        )
    for command in run, book:
        command.add_argument("--fresh", action="store_true", help="ignore the record of long runs")
    for command in run, book, record:
        command.add_argument("--jobs", type=int, metavar="N", help="cores to use; default: all")
        command.add_argument("--scheduler", metavar="ADDRESS", help="send grids to a Dask cluster")
    return parser


def _require(extra: str, *modules: str) -> None:
    if not all(map(find_spec, modules)):
        raise ValueError(
            f"This needs the '{extra}' extra, hidden-class-learning[{extra}]. "
            f"In a clone of the project, run: pip install '.[{extra}]'"
        )


def _list(name: str | None) -> None:
    if name is None:
        for notebook in map(Notebook, all_names()):
            print(f"{notebook.name:20} {notebook.title}")
    else:
        for key, parameter in Notebook(name).parameters.items():
            print(f"{key}: {parameter.kind} = {parameter.default!r}\n    {parameter.help}")


def _use_cores(args: argparse.Namespace) -> None:
    if args.jobs is not None:
        if args.jobs < 1:
            raise ValueError("--jobs must be at least 1.")
        os.environ["HCL_JOBS"] = str(args.jobs)
    if args.scheduler:
        _require("dask", "distributed")
        from distributed import Client

        Client(args.scheduler, timeout=5).close()  # Fail now, and not midway.
        os.environ["HCL_SCHEDULER"] = args.scheduler


def _run(args: argparse.Namespace) -> None:
    notebook, given = Notebook(args.notebook), dict(args.parameter)
    if args.vary:
        from hcl.publish.sweep import sweep

        name, typed = args.vary
        folder = args.output or Path("out", f"{notebook.name}_by_{name}")
        sweep(notebook, given, name, typed, folder, args.fresh)
    else:
        values = notebook.check(given)  # Before the slow imports.
        from hcl.publish.run import run

        run(notebook, values, args.output or Path("out", notebook.name), args.fresh)


def _produce(args: argparse.Namespace) -> None:
    _require("book", "papermill", "jupyter_book", "ipykernel", "matplotlib")
    if "jobs" in args:
        _use_cores(args)
    if args.command == "run":
        _run(args)
    elif args.command == "notebooks":
        from hcl.publish.students import write

        print(f"Wrote {write(args.output, args.solutions)}")
    elif args.command == "pdf":
        _require("pdf", "playwright", "pypdf")
        from hcl.publish.pdf import print_book

        print(f"Wrote {print_book(args.output)}")
    elif args.command == "book":
        from hcl.publish.book import build, read_overrides

        print(f"Wrote {build(args.output, read_overrides(args.params), args.fresh)}")
    else:
        from hcl.publish import recording

        notebooks = list(map(Notebook, dict.fromkeys(args.notebooks)))
        if args.check:
            recording.check(notebooks)
        else:
            print(f"Wrote {recording.write(notebooks, args.fresh)}")


def main(argv: list[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    args = _parser().parse_args(argv)
    for stop in signal.SIGINT, signal.SIGTERM:
        signal.signal(stop, signal.default_int_handler)
    try:
        if args.command == "list":
            _list(args.notebook)
        else:
            _produce(args)
    except KeyboardInterrupt:
        print("hcl: interrupted. Earlier results are untouched.", file=sys.stderr)
        return 130
    except (ValueError, OSError, Failure) as error:
        print(f"hcl: {error}", file=sys.stderr)
        return 1
    return 0
