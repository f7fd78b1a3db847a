"""A fitted model as Jupyter shows it."""

from collections import Counter

from lotus_od.estimator import Lotus
from lotus_od.report.templating import templates


def model_html(model: Lotus) -> str:
    """What was flagged, how the columns were treated and what was chosen. It shows no row."""
    labels = getattr(model, "labels_", None)  # A loaded model of a large table has none.
    return (
        templates()
        .get_template("notebook.html")
        .render(
            model=model,
            total=None if labels is None else len(labels),
            flagged=None if labels is None else int(labels.sum()),
            kinds=Counter(column.kind for column in model.columns_).most_common(),
        )
    )
