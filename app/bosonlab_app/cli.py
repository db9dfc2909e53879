"""The `bosonlab` command. Heavy libraries load inside the commands, so that help is instant."""

import errno
import os
import re
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

import bosonlab as bl

INPUT = click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path)
OUTPUT = click.Path(dir_okay=False, writable=True, readable=False, path_type=Path)
MOST_CELLS = 250_000_000
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")  # a file's text must not steer the terminal

seed_option = click.option("--seed", type=click.IntRange(0), help="Makes the result repeatable.")


class Commands(click.Group):
    """Reports bad input as one line."""

    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except (ValueError, OSError, MemoryError) as error:
            if getattr(error, "errno", None) == errno.EPIPE:  # click ends quietly on a closed pipe
                raise
            message = " ".join(str(error).split()) or "Out of memory. Use fewer rows."
            raise click.ClickException(_CONTROL.sub("?", message)) from error


def file_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options for files that cannot be told apart by their content."""
    for option in [
        click.option("--sheet", help="The sheet of a workbook.  [default: the largest]"),
        click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
        click.option("--delimiter", help="The character between cells."),
        click.option("--header/--no-header", default=None, help="Whether the first row names the columns."),
    ]:
        command = option(command)
    return command


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(bl.__version__, prog_name="bosonlab")
def main() -> None:
    """A laboratory for boson sampling."""


@main.command()
@click.option("--port", type=click.IntRange(0, 65535), help="0 takes any free port.  [default: 5006]")
@click.option("--address", default="127.0.0.1", show_default=True, help="Any other lets other computers in.")
@click.option("--browser/--no-browser", "show", default=True, help="Open the page.")
@click.option(
    "--basic-auth", envvar="BOSONLAB_BASIC_AUTH", show_envvar=True, help="A password, or a JSON file of them."
)
@click.option("--origin", "origins", multiple=True, metavar="HOST[:PORT]", help="A reverse proxy's public name.")
@click.option("--upload-megabytes", type=click.FloatRange(0, min_open=True), help="The largest upload.")
def app(**options: Any) -> None:
    """Start the dashboard."""
    from bosonlab_app.server import serve

    serve(**{name: value for name, value in options.items() if value is not None})


@main.command(context_settings={"ignore_unknown_options": True})
@click.option(
    "--folder",
    type=click.Path(file_okay=False, path_type=Path),
    default="bosonlab-course",
    show_default=True,
    help="Where your copy lives.",
)
@click.option("--copy-only", is_flag=True, help="Do not start JupyterLab.")
@click.argument("jupyter_options", nargs=-1, type=click.UNPROCESSED)
def lab(folder: Path, copy_only: bool, jupyter_options: tuple[str, ...]) -> None:
    """Open your own copy of the course in JupyterLab.

    Your edits are never overwritten: delete a notebook to get a fresh one. Other options, such as
    --port and --no-browser, go to JupyterLab.
    """
    from bosonlab_app import course

    copied = course.copy_course(folder)
    _tell(f"Your copy of the course is in {folder.resolve()} ({len(copied)} notebooks added).")
    if not copy_only:
        from jupyterlab.labapp import LabApp

        LabApp.launch_instance([*course.lab_arguments(folder), *jupyter_options])


@main.command()
@click.argument("file", type=INPUT)
@click.option("-o", "--output", type=OUTPUT, required=True, metavar="MODEL", help="The model file to write.")
@seed_option
@click.option("--steps", type=click.IntRange(0), help="Training steps.  [default: chosen from the data]")
@click.option("--drop", multiple=True, metavar="NAME", help="Leave a column out.")
@click.option("--bits", type=int, help="Bits for each column of numbers.")
@click.option("--column", multiple=True, metavar="NAME=BITS|category", help="Choose how one column becomes bits.")
@click.option("--force", is_flag=True, help="Replace the output even if it is not a model.")
@file_options
def fit(
    file: Path, output: Path, seed: int | None, steps: int | None, column: list[str], force: bool, **reading: Any
) -> None:
    """Train a Born machine on a table: CSV, TSV, text, xlsx or npy.

    Ctrl-C stops the training and saves the best model so far.
    """
    _check_output(output, file)
    if output.exists() and output.stat().st_size and not force and not _is_model(output):
        raise ValueError(f"{output} exists and is not a model. Choose another name, or add --force.")
    pairs = (choice.rpartition("=") for choice in column)
    data = _read(file, columns={name: int(how) if how.isdecimal() else how for name, _, how in pairs}, **reading)
    if any(code.kind != "binary" for code in data.encoding.columns):
        for name, kind, bits, values in data.encoding.summary().head(40).itertuples(index=False):
            _tell(f"  {name:<20} {kind:<9}{bits:>2} bits  {values if len(values) < 80 else values[:77] + '...'}")
    model = bl.fit(data, steps=steps, progress=sys.stderr.isatty(), rng=seed)
    model.save(output)
    _tell(f"Saved {output}: {len(model.tiles)} tiles, {len(model.history)} steps, seed {model.made['seed']}.")


@main.command()
@click.argument("model", type=INPUT)
@click.option("-n", "--count", type=click.IntRange(1), default=1000, show_default=True, help="How many rows.")
@click.option("-o", "--output", type=OUTPUT, help="The CSV file to write.  [default: standard output]")
@seed_option
@click.option("--force", is_flag=True, help="Replace the output if it exists.")
def sample(model: Path, count: int, output: Path | None, seed: int | None, force: bool) -> None:
    """Draw new rows from a model, as CSV with the original columns."""
    from bosonlab._files import write_atomically
    from bosonlab.tables import to_csv

    output = None if output == Path("-") else output
    if output:
        _check_output(output, model)
        if output.exists() and output.stat().st_size and not force:
            raise ValueError(f"{output} exists. Choose another name, or add --force to replace it.")
    machine = bl.load(_source(model))
    if count * machine.bits > MOST_CELLS:
        raise ValueError(
            f"--count may be at most {MOST_CELLS // machine.bits:,} for this model. Run it again for more."
        )
    bits, batch = machine.sample(count, rng=seed), 1 + 2_000_000 // machine.bits
    pieces = (
        to_csv(machine.decode(bits[start : start + batch]), header=not start).encode()
        for start in range(0, count, batch)
    )
    if output:
        write_atomically(output, b"".join(pieces))
    else:
        sys.stdout.buffer.writelines(pieces)
        sys.stdout.buffer.flush()


@main.command()
@click.argument("model", type=INPUT)
@click.argument("file", type=INPUT)
@click.option("--train", type=INPUT, help="The training table, which the classical baselines need.")
@seed_option
@file_options
def score(model: Path, file: Path, train: Path | None, seed: int | None, **reading: Any) -> None:
    """Score a model on held-out rows, beside classical baselines."""
    machine = bl.load(_source(model))
    test = _read(file, encoding=machine.encoding, **reading)
    rows = _read(train, encoding=machine.encoding, **reading) if train else None
    click.echo(_CONTROL.sub("?", str(bl.score(machine, test, train=rows, rng=seed))))


def _tell(message: str) -> None:
    click.echo(_CONTROL.sub("?", message), err=True)


def _source(path: Path) -> Any:
    return sys.stdin.buffer if path == Path("-") else path


def _read(path: Path, **options: Any) -> Any:
    """Read a table, and say what the reader did."""
    from bosonlab.tables.dataset import TableWarning

    try:
        with warnings.catch_warnings(action="ignore", category=TableWarning):
            data = bl.read_table(_source(path), **options)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error
    _tell(repr(data).replace("Dataset", str(path), 1))
    return data


def _check_output(output: Path, source: Path) -> None:
    """Find out before the work, not after it, that its result cannot be written."""
    folder = output.resolve().parent
    if output.exists() and source.exists() and output.samefile(source):
        raise ValueError(f"The output {output} is the input file. Choose another name.")
    if output == Path("-") or (output.exists() and not output.is_file()):
        raise ValueError(f"The output must be an ordinary file, but {output} is not.")
    if not folder.is_dir():
        raise ValueError(f"Cannot write {output}: its folder does not exist. Create it first.")
    if not os.access(folder, os.W_OK | os.X_OK):
        raise ValueError(f"Cannot write {output}: its folder is read-only.")


def _is_model(path: Path) -> bool:
    try:
        bl.load(path)
    except ValueError:
        return False
    return True
