from lotus_od.detection import inspect_new_file
from lotus_od.model.fitted import Model
from lotus_od.results import Results
from lotus_od.tables import ColumnOptions, TableSource


def compare_and_score(
    model: Model, table: TableSource, label: str | None, decimal: str | None, date_order: str | None
) -> Results:
    """Find how the table differs from the fitted one, and inspect every row."""
    spelling = ColumnOptions(decimal=decimal, date_order=date_order)
    return inspect_new_file(model, table, spelling, label)


def stops(results: Results, gate: bool) -> bool:
    """Whether the run is to end with an error status, once everything is written."""
    return gate and bool(results.changes)
