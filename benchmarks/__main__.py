"""Print each section as a Markdown table. Run it on a machine that is otherwise idle."""

import argparse
from pathlib import Path

from benchmarks import grid, interfaces, review, transport


def cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return str(value)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument(
    "sections", nargs="*", help="python, process, review, streaming, grid, transport"
)
parser.add_argument("--tables", type=Path, help="a folder of .npz tables for the transport pairs")
arguments = parser.parse_args()
sections = {
    "python": interfaces.in_python,
    "process": interfaces.whole_process,
    "review": review.measure,
    "streaming": interfaces.streaming,
    "grid": grid.measure,
    "transport": lambda: transport.measure(arguments.tables),
}
for name in arguments.sections or sections:
    records = list(sections[name]())
    columns = list({column: None for record in records for column in record})
    rows = [[cell(record.get(column, "")) for column in columns] for record in records]
    print(f"\n## {name}\n")
    for row in (columns, ["---"] * len(columns), *rows):
        print(f"| {' | '.join(row)} |", flush=True)
