import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def export():
    """A month of orders. The identifiers and the meter run on from month to month."""

    def export(month, rows=1500, seed=None):
        rng = np.random.default_rng(month if seed is None else seed)
        placed = pd.Timestamp(2025, month, 1) + pd.to_timedelta(
            np.sort(rng.integers(28, size=rows)), "D"
        )
        items = rng.integers(1, 40, rows)
        weight = (items * rng.normal(2, 0.2, rows)).round(2)
        return pd.DataFrame(
            {
                "order_id": [f"A-{month * rows + at:07}" for at in range(rows)],
                "placed": placed.strftime("%Y-%m-%d"),
                "due": (placed + pd.to_timedelta(rng.integers(2, 6, rows), "D")).strftime(
                    "%Y-%m-%d"
                ),
                "month": month,
                "meter": (1000 * month + np.cumsum(rng.random(rows)) * 2000 / rows).round(2),
                "region": rng.choice(
                    ["north", "south", "east", "west"], rows, p=[0.4, 0.3, 0.2, 0.1]
                ),
                "items": items,
                "weight": weight,
                "freight": (3 + weight * rng.normal(0.5, 0.05, rows)).round(2),
                "amount": rng.lognormal(4, 0.6, rows).round(2),
                "celsius": rng.normal(18, 3, rows).round(1),
                "status": "ok",
            }
        )

    return export
