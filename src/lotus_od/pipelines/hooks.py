"""What `kedro run` leaves on the terminal: a summary, or one line that names the cause."""

import logging
import sys
from types import TracebackType
from typing import Any

from kedro.framework.hooks import hook_impl
from kedro.io import AbstractVersionedDataset, DataCatalog
from kedro.io.core import VersionNotFoundError
from kedro.pipeline import Pipeline

from lotus_od.errors import describe_for_user

_MAIN_OUTPUTS = (
    *("scores", "report", "model", "knowledge_base", "study_rope", "study_page"),
)  # fmt: skip


class TerminalHooks:
    def __init__(self) -> None:
        self._summary = ""

    @hook_impl
    def before_pipeline_run(self) -> None:
        self._summary = ""
        # Kedro's own account of a failure would bury the one line that names its cause.
        logging.getLogger("kedro.pipeline.node").addFilter(_is_progress)
        logging.getLogger("kedro.runner").setLevel(logging.ERROR)
        logging.getLogger("kedro.io.data_catalog").setLevel(logging.WARNING)

    @hook_impl
    def after_node_run(self, outputs: dict[str, Any]) -> None:
        self._summary = outputs.get("summary", self._summary)

    @hook_impl
    def after_pipeline_run(self, pipeline: Pipeline, catalog: DataCatalog) -> None:
        written = [name for name in _MAIN_OUTPUTS if name in pipeline.all_outputs()]
        lines = [self._summary] if self._summary else []
        for name in written:
            dataset = catalog[name]
            if isinstance(dataset, AbstractVersionedDataset) and dataset.resolve_save_version():
                lines.append(f"{name}: {dataset.list_versions()[0]}")
        print("", *lines, sep="\n")


def _is_progress(record: logging.LogRecord) -> bool:
    return record.levelno < logging.ERROR


def print_user_errors_on_one_line() -> None:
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
