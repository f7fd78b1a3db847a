"""The `lotus` command. Each command imports what it needs, so that `--help` answers at once."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from lotus_od import __version__, console
from lotus_od.errors import CHANGED_STATUS, LotusError, describe_for_user, printable

if TYPE_CHECKING:
    from lotus_od.detection import Job
    from lotus_od.outputs import Outputs
    from lotus_od.tables import ReadOptions

# Kedro looks here for commands to add to its own, and fails if this name is missing.
cli = click.Group()

Command = Callable[..., None]
PATH = click.Path(path_type=Path)


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            with console.tolerant():
                return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when, say, `head` has seen enough
        except Exception as error:
            if message := describe_for_user(error):
                raise click.ClickException(message) from error
            raise


def _options(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def add(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return add


def _as_kinds(_: click.Context, __: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    if not all("=" in pair for pair in pairs):
        raise click.BadParameter("write it as COLUMN=KIND, such as postcode=category.")
    return dict(pair.rsplit("=", 1) for pair in pairs)


_reading = _options(
    click.option("--separator", help="The character between cells, 'tab' or 'space'."),
    click.option("--encoding", help="The text encoding, if it is not UTF-8."),
    click.option("--sheet", help="The sheet of a workbook."),
    click.option("--header-row", type=int, help="The row that names the columns; 0 for none."),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
    click.option("--date-order", type=click.Choice(["dmy", "mdy"]), help="How to read 01/02/2024."),
)
_columns = _options(
    click.option("--ignore", multiple=True, metavar="COLUMN", help="Leave a column unscored."),
    click.option(
        "--kind",
        "kinds",
        multiple=True,
        metavar="COLUMN=KIND",
        callback=_as_kinds,
        help="Treat a column as a number, category, boolean, date, identifier or text.",
    ),
)
_results = _options(
    click.option("--out", type=PATH, default="lotus_output", show_default=True, help="A folder."),
    click.option(
        "--format",
        "scores_format",
        type=click.Choice(["csv", "tsv", "parquet", "xlsx"], case_sensitive=False),
        default="csv",
        show_default=True,
        help="The format of the scores.",
    ),
    click.option("--label", metavar="COLUMN", help="Check the scores against this unseen column."),
)
_fitting = _options(
    _columns,
    click.option("--contamination", type=float, help="Flag this share of the rows."),
    click.option("--n-outliers", type=int, help="Flag this many rows."),
    click.option("--clean", is_flag=True, help="The rows are known to be good."),
    click.option("--entity", metavar="COLUMN", help="The column that tells series apart."),
    click.option("--time", metavar="COLUMN", help="The column that puts a series in order."),
    click.option("--verdicts", type=PATH, help="Learn from a file of reviewed rows."),
    click.option("--verdicts-encoding", help="Its text encoding, if it is not UTF-8."),
    click.option("--knowledge", type=PATH, help="A knowledge base, in place of the shipped one."),
    click.option("--seed", type=int, default=0, help="The seed of all sampling."),
)


def _say(text: str) -> None:
    click.echo(printable(text))


def _read_options(settings: dict[str, Any]) -> "ReadOptions":
    """Take the options that concern the file's layout out of `settings`."""
    from lotus_od.tables import ReadOptions

    return ReadOptions(**{name: settings.pop(name) for name in ReadOptions.__dataclass_fields__})


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__)
def main() -> None:
    """Find the wrong cells and the odd rows of a table, without labels."""
    console.collect_garbage_seldom()


@main.command()
@click.argument("file", type=PATH)
@_results
@_fitting
@click.option("--method", type=click.Choice(["default", "paper"]), default="default")
@_reading
def detect(**options: Any) -> None:
    """Find what is wrong in FILE; write scores, findings, a report and the model.

    Give - for FILE to read standard input.
    """
    from lotus_od.outputs import write_results
    from lotus_od.report.terminal import summary

    job, outputs = _job(**options)
    results = job.run()
    write_results(results, outputs)
    _say(f"{summary(results)}\nWrote {', '.join(map(str, outputs.written))}")


@main.command()
@click.argument("file", type=PATH)
@_results
@_fitting
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="By default a free one.")
@click.option("--no-browser", is_flag=True, help="Only print the page's address.")
@_reading
def review(port: int, no_browser: bool, **options: Any) -> None:
    """Review FILE on a live page: mark a row, and the others are ranked again.

    It writes what detect does, and verdicts.csv. Run it again to go on where you stopped.
    """
    from lotus_od.live.running import review_live

    review_live(*_job(**options), port, not no_browser, _say)


def _job(
    file: Path,
    out: Path,
    scores_format: str,
    label: str | None,
    verdicts: Path | None,
    verdicts_encoding: str | None,
    knowledge: Path | None,
    **options: Any,
) -> tuple["Job", "Outputs"]:
    from lotus_od import KnowledgeBase
    from lotus_od.detection import Job
    from lotus_od.model.settings import Settings
    from lotus_od.outputs import output_paths
    from lotus_od.tables import ReadOptions, open_table

    source = open_table(file, _read_options(options))
    reviewed = open_table(verdicts, ReadOptions(encoding=verdicts_encoding)) if verdicts else None
    job = Job(source, Settings.of(label, **options), KnowledgeBase.of(knowledge), label, reviewed)
    tables = [source, reviewed] if reviewed else [source]
    return job, output_paths(out, scores_format, tables, knowledge, with_model=True)


@main.command()
@click.argument("model", type=PATH)
@click.argument("file", type=PATH)
@_results
@click.option("--gate", is_flag=True, help="Exit with status 3 if the file has changed.")
@_reading
def score(
    model: Path,
    file: Path,
    out: Path,
    scores_format: str,
    label: str | None,
    gate: bool,
    **settings: Any,
) -> None:
    """Say how FILE differs from the one that MODEL was fitted on, and score its rows."""
    from lotus_od import detection
    from lotus_od.model.file import load_model
    from lotus_od.outputs import output_paths, write_results
    from lotus_od.report.terminal import summary
    from lotus_od.tables import ColumnOptions, open_table

    saved, source = load_model(model.expanduser()), open_table(file, _read_options(settings))
    outputs = output_paths(out, scores_format, [source], model, with_model=False)
    results = detection.inspect_new_file(saved, source, ColumnOptions(**settings), label)
    write_results(results, outputs)
    _say(f"{summary(results)}\nWrote {', '.join(map(str, outputs.written))}")
    if gate and results.changes:
        raise SystemExit(CHANGED_STATUS)


@main.command()
@click.argument("model", type=PATH)
@click.argument("file", type=PATH)
@click.option(
    "--may-vary", multiple=True, metavar="COLUMN", help="Let its values shift from now on."
)
@click.option("--knowledge", type=PATH, help="The knowledge base, if MODEL was fitted with one.")
@_reading
def accept(
    model: Path, file: Path, may_vary: tuple[str, ...], knowledge: Path | None, **settings: Any
) -> None:
    """Take FILE as the new normal: fit MODEL on it, and keep its settings and verdicts."""
    import shutil

    from lotus_od import KnowledgeBase, detection
    from lotus_od.model.accepting import accepted
    from lotus_od.model.file import load_model, save_model
    from lotus_od.storage.atomic import unused_name
    from lotus_od.tables import ColumnOptions, open_table

    path, known = model.expanduser(), KnowledgeBase.of(knowledge) if knowledge else None
    saved, source = load_model(path), open_table(file, _read_options(settings))
    new = accepted(saved, source, known, may_vary, spelling := ColumnOptions(**settings))
    told = detection.what_is_accepted(saved, source, spelling)
    earlier = shutil.copy2(path, unused_name(path))
    save_model(new, path)
    _say("\n".join(told))
    _say(f"{path} now takes {source.path.name} as normal. The earlier model is kept as {earlier}.")


@main.command()
@click.argument("files", type=PATH, nargs=-1, required=True)
@click.option("--label", required=True, metavar="COLUMN", help="The column that marks outliers.")
@click.option("--out", type=PATH, required=True, help="The knowledge base to create or add to.")
@click.option("--empty", is_flag=True, help="Start a new one without the shipped tables.")
@click.option("--group", help="A source group for FILES that share rows or an origin.")
@click.option("--paper", is_flag=True, help="Also try the 302 pipelines of --method paper.")
@click.option("--processes", type=int, help="Worker processes; by default one for each core.")
@click.option("--scheduler", metavar="ADDRESS", help="Work on a running Dask cluster.")
@_columns
@_reading
def learn(
    files: tuple[Path, ...],
    label: str,
    out: Path,
    empty: bool,
    group: str | None,
    paper: bool,
    processes: int | None,
    scheduler: str | None,
    **settings: Any,
) -> None:
    """Add labelled FILES to a knowledge base."""
    from lotus_od.compute import Workers
    from lotus_od.corpus.files import read_labelled
    from lotus_od.learning import learn_into
    from lotus_od.tables import ColumnOptions

    read, columns = _read_options(settings), ColumnOptions(**settings)
    tables = [read_labelled(file, label, read, columns, group) for file in files]
    _say(learn_into(out, tables, empty=empty, paper=paper, workers=Workers(processes, scheduler)))


@main.command()
@click.argument("path", type=PATH, required=False)
@click.option("--export", type=PATH, help="Write every evaluation to a .csv, .json or .parquet.")
def knowledge(path: Path | None, export: Path | None) -> None:
    """Show what a knowledge base holds; by default the shipped one."""
    from lotus_od.knowledge import KnowledgeBase, contents

    known = KnowledgeBase.of(path)
    if export and path and export.resolve() == path.expanduser().resolve():
        raise LotusError(f"The export would overwrite the knowledge base, {path}.")
    if export:
        contents.export(known, export)
    _say(f"Wrote {export}" if export else contents.listing(known))
