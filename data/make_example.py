"""Write the bundled example: 2,000 generated orders, with one planted error of each kind."""

from pathlib import Path

import numpy as np
import pandas as pd

ROWS = 2000
PRICES = {"books": 14.0, "garden": 38.0, "kitchen": 26.0, "toys": 19.0}
KILOGRAMS = {"books": 0.5, "garden": 2.4, "kitchen": 1.2, "toys": 0.7}
COUNTRIES = {"Berlin": "DE", "Hamburg": "DE", "Paris": "FR", "Lyon": "FR", "Utrecht": "NL"}

rng = np.random.default_rng(0)
department = pd.Series(rng.choice(list(PRICES), ROWS, p=[0.35, 0.15, 0.3, 0.2]))
city = pd.Series(rng.choice(list(COUNTRIES), ROWS))
items = rng.integers(1, 6, ROWS)
minutes = np.arange(ROWS) * 260 + rng.integers(0, 200, ROWS)
placed = pd.Timestamp("2025-01-01") + pd.to_timedelta(minutes, unit="min")
amount = (items * department.map(PRICES) * rng.uniform(0.8, 1.2, ROWS)).round(2)
postage = rng.uniform(3, 9, ROWS).round(2)
delivery_days = rng.integers(2, 7, ROWS)
season = -np.cos(np.arange(ROWS) * 2 * np.pi / ROWS)
orders = pd.DataFrame(
    {
        "order_id": [f"{number:06d}" for number in range(4001, 4001 + ROWS)],
        "date": placed.strftime("%Y-%m-%d %H:%M"),
        "delivered": (placed + pd.to_timedelta(delivery_days, "D")).strftime("%Y-%m-%d"),
        "city": city,
        "country": city.map(COUNTRIES),
        "department": department,
        "items": items,
        "amount": amount,
        "postage": postage,
        "total": (amount + postage).round(2),
        "weight_kg": (items * department.map(KILOGRAMS) * rng.uniform(0.8, 1.2, ROWS)).round(2),
        "delivery_days": delivery_days,
        "depot_celsius": (17 + 6 * season + rng.normal(0, 0.15, ROWS)).round(2),
    }
).astype(object)


def first_from(row: int, **cells: object) -> int:
    """The first row from `row` on that has these cells."""
    return int((orders[list(cells)][row:] == pd.Series(cells)).all(axis=1).idxmax())


def days_after(row: int, days: int) -> str:
    return (placed[row] + pd.Timedelta(days=days)).strftime("%Y-%m-%d")


PLANTED = {
    137: {"amount": 9400},  # cents entered as euros
    402: {"weight_kg": 1450},  # grams entered as kilograms
    655: {"country": "XX"},
    890: {"date": "2052-06-14 10:20"},
    1111: {"delivery_days": 41},
    1360: {"amount": "refunded"},
    1588: {"items": -3},
    first_from(200, department="books", items=2): {"weight_kg": 5.1},  # right for a garden order
    first_from(300, city="Paris"): {"country": "NL"},
    first_from(500, department="kitchen"): {"department": "kitchn"},
    560: {"order_id": "4561-B"},
    700: {"postage": 9999},
    701: {"postage": 9999},
    760: {"total": round(orders.at[760, "total"] + 20, 2)},
    820: {"delivered": days_after(820, -3)},
    950: {"delivered": days_after(950, 75)},
    1020: {"depot_celsius": 15.4},  # right for spring
    1200: {"order_id": orders.at[1199, "order_id"]},
    **{row: {"depot_celsius": orders.at[1399, "depot_celsius"]} for row in range(1400, 1408)},
    **{
        row: {"depot_celsius": round(orders.at[row, "depot_celsius"] * 1.8 + 32, 2)}
        for row in range(1700, 1706)
    },
}
for row, cells in PLANTED.items():
    orders.loc[row, list(cells)] = list(cells.values())
orders.loc[1901] = orders.loc[1900]
orders.loc[1951, "date":] = orders.loc[1950, "date":]  # entered twice, under a new number

orders.to_csv(Path(__file__).parent / "01_raw" / "example_orders.csv", index=False)
