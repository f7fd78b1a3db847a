"""What `kedro run` leaves on the terminal: a summary, or one line that names the cause."""

import logging
import sys
import warnings
from types import TracebackType
from typing import Any

from kedro.framework.hooks import hook_impl
from kedro.io import AbstractVersionedDataset, DataCatalog
from kedro.io.core import VersionNotFoundError
from kedro.pipeline import Pipeline

from lotus_od import console
from lotus_od.errors import CHANGED_STATUS, LotusError, describe_for_user

_MAIN_OUTPUTS = (
    "scores",
    "findings",
    "summary",
    "report",
    "model",
    "knowledge_base",
    "study_rope",
    "study_page",
)
_NOISY_LOGGERS = (
    "kedro.validation.type_extractor",
    "kedro.validation.parameter_validator",
    "kedro_viz.integrations.kedro.run_hooks",
)


class RunnerHooks:
    @hook_impl
    def before_pipeline_run(self, run_params: dict[str, Any]) -> None:
        """A fork after JAX has started hangs, and nodes share one open table."""
        for runner in ("ParallelRunner", "ThreadRunner"):
            if runner in run_params["runner"]:
                raise LotusError(
                    f"LOTUS does not run under {runner}, as its nodes use all cores themselves: "
                    "leave out --runner, and set their number with workers.processes."
                )


class TerminalHooks:
    def __init__(self) -> None:
        self._summary, self._is_stopped = "", False

    @hook_impl
    def after_context_created(self) -> None:
        # No earlier: Kedro installs its own handler after it has read the settings.
        _print_user_errors_on_one_line()

    @hook_impl
    def before_pipeline_run(self) -> None:
        self._summary, self._is_stopped = "", False
        console.escape_what_cannot_be_printed()
        console.exit_on_termination()
        # Kedro's own account of a failure would bury the one line that names its cause.
        logging.getLogger("kedro.pipeline.node").addFilter(_is_progress)
        logging.getLogger("kedro.runner").setLevel(logging.ERROR)
        logging.getLogger("kedro.io.data_catalog").setLevel(logging.WARNING)

    @hook_impl
    def after_node_run(self, outputs: dict[str, Any]) -> None:
        self._summary = outputs.get("terminal_summary", self._summary)
        self._is_stopped = outputs.get("is_stopped", self._is_stopped)

    @hook_impl
    def after_pipeline_run(self, pipeline: Pipeline, catalog: DataCatalog) -> None:
        written = [name for name in _MAIN_OUTPUTS if name in pipeline.all_outputs()]
        lines = [self._summary] if self._summary else []
        for name in written:
            dataset = catalog[name]
            if isinstance(dataset, AbstractVersionedDataset) and dataset.resolve_save_version():
                lines.append(f"{name}: {dataset.list_versions()[0]}")
        print("", *lines, sep="\n")
        if self._is_stopped:
            sys.exit(CHANGED_STATUS)


def _is_progress(record: logging.LogRecord) -> bool:
    return record.levelno < logging.ERROR


def _is_error(record: logging.LogRecord) -> bool:
    return record.levelno >= logging.ERROR


def hide_library_notices() -> None:
    """What Kedro and kedro-viz say at every start, and no user can act on."""
    # Only where those libraries make the deprecated call: one of our own must show.
    warnings.filterwarnings("ignore", r"register_new_resolver\(\) is deprecated", module=r"kedro\.")
    warnings.filterwarnings("ignore", "ORJSONResponse is deprecated")
    for name in _NOISY_LOGGERS:
        # A filter, since Kedro resets its loggers' levels after it has read the settings.
        logging.getLogger(name).addFilter(_is_error)


def _print_user_errors_on_one_line() -> None:
    """Any other error keeps its traceback."""
    show_traceback = sys.excepthook

    def show(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        cause: BaseException | None = error
        while cause is not None:
            message = describe_for_user(cause)
            if isinstance(cause, VersionNotFoundError):
                message = f"{cause}. Run the pipeline that makes it first."
            if message:
                print(f"Error: {message}", file=sys.stderr)
                return
            cause = cause.__cause__
        show_traceback(kind, error, trace)

    sys.excepthook = show
