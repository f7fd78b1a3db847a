"""Write the bundled example: 2,000 generated orders, seven of them with a planted error."""

from pathlib import Path

import numpy as np
import pandas as pd

ROWS = 2000
PRICES = {"books": 14.0, "garden": 38.0, "kitchen": 26.0, "toys": 19.0}
KILOGRAMS = {"books": 0.5, "garden": 2.4, "kitchen": 1.2, "toys": 0.7}

rng = np.random.default_rng(0)
department = pd.Series(rng.choice(list(PRICES), ROWS, p=[0.35, 0.15, 0.3, 0.2]))
items = rng.integers(1, 6, ROWS)
days = pd.to_timedelta(np.sort(rng.integers(0, 365, ROWS)), unit="D")
orders = pd.DataFrame(
    {
        "order_id": [f"{number:06d}" for number in range(4001, 4001 + ROWS)],
        "date": (pd.Timestamp("2025-01-01") + days).strftime("%Y-%m-%d"),
        "country": rng.choice(["DE", "FR", "NL"], ROWS, p=[0.45, 0.35, 0.2]),
        "department": department,
        "items": items,
        "amount": (items * department.map(PRICES) * rng.uniform(0.8, 1.2, ROWS)).round(2),
        "weight_kg": (items * department.map(KILOGRAMS) * rng.uniform(0.8, 1.2, ROWS)).round(2),
        "delivery_days": rng.integers(2, 7, ROWS),
    }
).astype(object)

PLANTED = {
    137: {"amount": 9400},  # cents entered as euros
    402: {"weight_kg": 1450},  # grams entered as kilograms
    655: {"country": "XX"},
    890: {"date": "2052-06-14"},
    1111: {"delivery_days": 41},
    1360: {"amount": "refunded"},
    1588: {"items": -3},
}
for row, cells in PLANTED.items():
    orders.loc[row, list(cells)] = list(cells.values())

orders.to_csv(Path(__file__).parent / "01_raw" / "example_orders.csv", index=False)
