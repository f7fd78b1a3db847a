"""A live review from start to end: fit, serve, and keep the folder of results up to date."""

import time
import webbrowser
from collections.abc import Callable
from contextlib import closing, suppress
from threading import Event, Thread

import numpy as np

from lotus_od.detection import Job
from lotus_od.errors import LotusError, describe_for_user
from lotus_od.live.server import Server
from lotus_od.live.session import Session
from lotus_od.model.choice import choose_detectors
from lotus_od.model.fitted import Model
from lotus_od.model.scan import MAX_WHOLE_CELLS, MAX_WHOLE_ROWS, fits_in_memory
from lotus_od.outputs import Outputs, refuse_to_erase_verdicts, write_results
from lotus_od.report.terminal import summary
from lotus_od.review import attach_verdicts
from lotus_od.review.store import UNREVIEWED, VerdictStore
from lotus_od.storage.atomic import locked

# The outputs are written after a pause of this many times what writing them takes, so that they
# seldom hold up a mark.
_PATIENCE, _LEAST_PAUSE_SECONDS = 10, 1.0


def review_live(
    job: Job,
    outputs: Outputs,
    port: int,
    opens_browser: bool,
    say: Callable[[str], None],
) -> None:
    """Serve the page until the process is interrupted."""
    source, knowledge, settings, verdicts = job.source, job.knowledge, job.settings, job.verdicts
    path = outputs.report.with_name("verdicts.csv")
    if source.is_at(path):
        raise LotusError(f"The verdicts would overwrite {path}. Choose another folder.")
    busy = f"Another lotus review is using {path.parent}. Stop it, or choose another folder."
    with locked(path, refusal=busy), closing(Server(port)) as server:
        sample = job.sample()
        if not fits_in_memory(source, sample.encoder):
            raise LotusError(
                f"A live review takes up to {MAX_WHOLE_ROWS:,} rows or {MAX_WHOLE_CELLS:,} cells. "
                "Run lotus detect, and mark rows in its report."
            )
        store = VerdictStore(path, source, sample.encoder)
        if verdicts and not verdicts.is_at(path):
            given = attach_verdicts(verdicts, source, sample.encoder)
            new = store.verdicts[given.rows] == UNREVIEWED
            store.set(given.rows[new], given.is_outlier[new])
            say("\n".join(given.notes))
        choice, everyone = choose_detectors(sample, knowledge, settings), np.arange(source.n_rows)
        model, scan = Model.fit(source, sample, choice, knowledge, settings, True, everyone)
        session = Session(source, model, scan, store)
        writer = _Writer(session, outputs, job.label, say)
        say(writer.write())
        say(f"Review at {server.address}\nMarks are saved in {path}. Press Ctrl-C to stop.")
        if opens_browser:
            Thread(target=webbrowser.open, args=[server.one_time_address], daemon=True).start()
        writer.start()
        try:
            with suppress(KeyboardInterrupt):
                server.run(session)
        finally:
            writer.finish()
    say(f"Wrote {', '.join(map(str, outputs.written))}")


class _Writer(Thread):
    """Writes the outputs whenever the analyst pauses after new verdicts."""

    def __init__(
        self, session: Session, outputs: Outputs, label: str | None, say: Callable[[str], None]
    ) -> None:
        super().__init__(daemon=True)
        self._session, self._outputs, self._label, self._say = session, outputs, label, say
        self._written, self._pause, self._finished = -1, _LEAST_PAUSE_SECONDS, Event()

    def write(self) -> str:
        """Gives their summary."""
        version, start = self._session.version, time.monotonic()
        results = self._session.results().checked_against(self._label)
        if self._outputs.scores.is_file():
            refuse_to_erase_verdicts(self._outputs.scores, results.source)
        write_results(results, self._outputs)
        self._written = version
        self._pause = max(_PATIENCE * (time.monotonic() - start), _LEAST_PAUSE_SECONDS)
        return summary(results)

    def run(self) -> None:
        seen = self._written
        while not self._finished.wait(self._pause):
            if seen == self._session.version != self._written:
                try:
                    self.write()
                except (LotusError, OSError) as error:  # As when Excel has the scores open.
                    self._say(f"{describe_for_user(error)} Your marks are saved.")
                    self._pause *= 2
            seen = self._session.version

    def finish(self) -> None:
        self._finished.set()
        self.join()
        if self._written != self._session.version:
            self.write()
