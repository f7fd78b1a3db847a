"""The report: one page that needs no other file and can reach nothing."""

from base64 import b64encode
from hashlib import sha256
from importlib.resources import files

import numpy as np

from lotus_od.model.threshold import DEFAULT_THRESHOLD
from lotus_od.report.charts import histogram, map_points
from lotus_od.report.listing import listing
from lotus_od.report.templating import templates
from lotus_od.results import Results

# These bound the size of the page, together with the cuts of `listing`.
_LISTED = 100, 300
_LISTED_REVIEWED = 100
_CARRIED_VERDICTS = 50_000
_MAP_ROWS = 2_000
_MAP_CELLS = 500_000
_COLUMNS_SHOWN = 500


def report_page(results: Results) -> str:
    """The results as HTML, under 5 MB for any table."""
    model, scores = results.model, results.scores
    unreviewed = results.oddest_unreviewed(int(np.clip(results.flagged.sum(), *_LISTED)))
    reviewed = results.review.rows[np.argsort(results.ranks[results.review.rows])]
    carried = np.concatenate([unreviewed, reviewed[:_CARRIED_VERDICTS]])
    n_listed = len(unreviewed) + min(len(reviewed), _LISTED_REVIEWED)
    positions = np.concatenate([carried, _backdrop(results, carried[:n_listed])])

    rows = results.rows_at(positions)
    mapped = np.r_[:n_listed, len(carried) : len(positions)]
    matrix = model.sample.encoder.transform(rows[mapped]).matrix
    points = map_points(matrix, scores[positions[mapped]])
    data = listing(results, carried, rows.head(len(carried)), n_listed)

    style, script = _asset("report.css"), _asset("marks.js") + _asset("report.js")
    page = (
        templates()
        .get_template("report.html")
        .render(
            results=results,
            name=results.source.path.name,
            total=len(scores),
            flagged=int(results.flagged.sum()),
            certain=DEFAULT_THRESHOLD,
            histogram=histogram(scores, results.inspection.threshold),
            points=points[:n_listed].tolist(),
            backdrop=points[n_listed:].tolist(),
            one_feature=matrix.shape[1] == 1,
            columns=sorted(results.columns, key=lambda column: column.scored)[:_COLUMNS_SHOWN],
            uncarried=max(0, len(reviewed) - _CARRIED_VERDICTS),
            data=data,
            style=style,
            script=script,
            policy=(
                f"default-src 'none'; style-src '{_hash(style)}'; script-src '{_hash(script)}'; "
                "base-uri 'none'; form-action 'none'"
            ),
        )
    )
    return page.encode(errors="replace").decode()  # A file's name need not be valid Unicode.


def _backdrop(results: Results, listed: np.ndarray) -> np.ndarray:
    """A sample of the other rows, against which the map shows the listed ones."""
    total = len(results.scores)
    size = min(total, _MAP_ROWS, max(200, _MAP_CELLS // len(results.source.columns)))
    return np.setdiff1d(np.random.default_rng(0).choice(total, size, replace=False), listed)


def _asset(name: str) -> str:
    return (files("lotus_od.report") / "static" / name).read_text(encoding="utf-8")


def _hash(text: str) -> str:
    return "sha256-" + b64encode(sha256(text.encode()).digest()).decode()
