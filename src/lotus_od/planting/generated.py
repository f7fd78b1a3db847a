"""Made-up tables. They teach what healthy noise looks like, and bring the keys, totals and dates
that business tables have and published ones mostly lack."""

from collections.abc import Callable
from itertools import product
from string import ascii_lowercase, ascii_uppercase
from typing import Any

import numpy as np
import polars as pl

Rng = np.random.Generator
Columns = dict[str, Any]


def generated_table(seed: int, rows: int | None = None) -> pl.DataFrame:
    """Noise, ledgers and sensor logs by turns. All cells are text, as in a CSV file."""
    rng = np.random.default_rng([seed, 1])
    rows = rows or int(np.exp(rng.uniform(np.log(100), np.log(5000))))
    make = _MAKERS[seed % len(_MAKERS)]
    return pl.DataFrame(make(rng, rows), nan_to_null=True).cast(pl.String)


def noise_columns(rng: Rng, n: int) -> dict[str, Callable[[], np.ndarray]]:
    """Healthy columns of many shapes."""
    unit = 10.0 ** rng.integers(0, 4)
    return {
        "normal": lambda: (rng.normal(rng.choice([0, 5, 50]), 1, n) * unit).round(3),
        "uniform": lambda: (rng.random(n) * unit).round(3),
        "lognormal": lambda: (rng.lognormal(0, rng.uniform(0.3, 2), n) * unit).round(2),
        "gamma": lambda: (rng.gamma(rng.uniform(0.3, 3), unit, n)).round(2),
        "pareto": lambda: ((1 + rng.pareto(rng.uniform(1.2, 4), n)) * unit).round(2),
        "student": lambda: (rng.standard_t(rng.uniform(2.5, 8), n) * unit).round(2),
        "poisson": lambda: rng.poisson(np.exp(rng.uniform(-3, 3)), n),
        "power law": lambda: rng.zipf(rng.uniform(1.8, 3.5), n) - rng.integers(2),
        "rare counts": lambda: rng.negative_binomial(
            rng.uniform(0.1, 1), rng.uniform(0.03, 0.5), n
        ),
        "geometric": lambda: rng.geometric(rng.uniform(0.05, 0.8), n),
        "zeros": lambda: (
            rng.lognormal(2, rng.uniform(0.3, 1.3), n) * (rng.random(n) < rng.uniform(0.03, 0.7))
        ).round(2),
        "none or some": lambda: (
            rng.gamma(rng.uniform(2, 9) ** 2, unit, n) * (rng.random(n) < rng.uniform(0.3, 0.97))
        ).round(1),
        "states": lambda: rng.choice(
            rng.choice([0, 1, 2, 5, 10, 50, 100, 250, 500], 4), n, p=_shares(rng, 4)
        ),
        "flag": lambda: (rng.random(n) < rng.uniform(0.02, 0.5)).astype(int),
        "two peaks": lambda: (
            rng.normal(0, 1, n) + rng.uniform(3, 12) * (rng.random(n) < rng.uniform(0.1, 0.5))
        ).round(2),
    }


def _shares(rng: Rng, levels: int) -> np.ndarray:
    weights = np.arange(1.0, levels + 1) ** -rng.uniform(0, 2 if levels < 6 else 1.1)
    return weights / weights.sum()


def _names(rng: Rng, count: int) -> np.ndarray:
    if rng.random() < 0.3:
        prefix = rng.choice(["V", "ACC-", "shop ", "P0"])
        return np.array(
            [f"{prefix}{number}" for number in 1000 + rng.permutation(3 * count)[:count]]
        )
    letters = list(ascii_lowercase)
    if rng.random() < 0.2:
        length = int(rng.integers(1 + (count > 8), 4))
        alphabet = rng.permutation(list(ascii_uppercase))[: int(1.3 * count ** (1 / length)) + 2]
        codes = ["".join(code) for code in product(alphabet, repeat=length)]
        return rng.choice(codes, count, replace=False)
    return np.array(
        ["".join(rng.choice(letters, rng.integers(2, 11))).title() for _ in range(count)]
    )


def _noise(rng: Rng, n: int, count: int) -> Columns:
    shapes = noise_columns(rng, n)
    names = rng.choice(rng.choice(list(shapes), rng.integers(1, 8)), int(count))
    return {f"{name} {at}": shapes[name]() for at, name in enumerate(names)}


def _noise_table(rng: Rng, n: int) -> Columns:
    width = rng.choice([1, 2, 3, 4, 6, 10, 20, 50])
    columns = _noise(rng, n, width)
    if rng.random() < 0.3:
        tied = rng.normal(size=(n, 2)) @ rng.normal(size=(2, width + 1)) + rng.normal(
            0, rng.uniform(0.05, 1), (n, width + 1)
        )
        columns = {f"tied {at}": values.round(3) for at, values in enumerate(tied.T)}
    for at in range(rng.choice([0, 1, 2, 4])):
        levels = rng.choice([2, 3, 5, 12, 30])
        shares = _shares(rng, levels) ** rng.choice([1, 2])
        columns[f"class {at}"] = rng.choice(_names(rng, levels), n, p=shares / shares.sum())
    if rng.random() < 0.2:
        columns["fixed"] = np.full(n, rng.choice(["0", "1", "ok"]))
    return columns


def _phrases(rng: Rng, n: int) -> list[str]:
    words = [
        "".join(rng.choice(list(ascii_lowercase), rng.integers(3, 10)))
        for _ in range(rng.choice([8, 40, 300]))
    ]
    drawn = rng.choice(words, (n, rng.integers(2, 6)), p=_shares(rng, len(words)))
    return [f"{' '.join(each)} {at}" for at, each in enumerate(drawn)]


def _small_ledger(rng: Rng, n: int) -> Columns:
    return _ledger(rng, n, share=0.15)


def _ledger(rng: Rng, n: int, share: float = 0.45) -> Columns:
    parties, products = (int(np.clip(n / np.exp(rng.uniform(1.8, 5)), 3, 600)) for _ in range(2))
    party, item = (rng.choice(count, n, p=_shares(rng, count)) for count in (parties, products))
    quantity, noise = rng.geometric(rng.uniform(0.1, 0.6), n), rng.uniform(0.02, 0.4)
    price = (
        rng.lognormal(3, 1, products)[item] * rng.lognormal(0, rng.choice([0, 0.05, 0.2]), n) + 0.5
    ).round(2)
    net = (quantity * price).round(2)
    fee = (net * 0.2 if rng.random() < 0.4 else rng.gamma(2, 6, n)).round(2)
    unit = rng.choice(["D", "s"])
    scale = 1 if unit == "D" else 86_400
    start = np.datetime64("2023-03-01", unit) + rng.integers(
        0, rng.choice([30, 365, 1500]) * scale, n
    )
    wait = rng.choice(
        [rng.gamma(2, 3, n), rng.lognormal(0, 1, n), np.full(n, 30), rng.choice([14, 30, 60], n)]
    )
    wait = np.ceil(wait * rng.choice([scale, max(scale // 200, 1)])).astype(int)
    prefix, level = (
        rng.choice(["", "INV-", "A"]),
        rng.lognormal(rng.uniform(2, 6), 1.5, parties)[party],
    )
    amount = (
        (level * rng.lognormal(0, noise, n)).round(2) if rng.random() < 0.7 else rng.poisson(level)
    )
    parts: list[Columns] = [
        {str(rng.choice(["id", "order_id"])): [f"{prefix}{at:06}" for at in range(n)]},
        {str(rng.choice(["party", "party_id"])): _names(rng, parties)[party], "amount": amount},
        {
            "branch": _names(rng, parties)[party],
            "region": rng.choice(_names(rng, 5), parties)[party],
        },
        {"product": _names(rng, products)[item], "quantity": quantity, "price": price, "net": net},
        {"net": net, "fee": fee, "total": (net + fee).round(2)},
        {"start": start.astype(str), "stop": (start + wait).astype(str)},
        {"start": start.astype(str)},
        {
            "colour": _names(rng, 4)[item % 4],
            "size": _names(rng, 4)[(item + rng.integers(0, 3, n)) % 4],
        },
        {"kind": _names(rng, 5)[item % 5], "family": _names(rng, 3)[item % 5 % 3]},
        {
            str(rng.choice(["least", "paid"])): (low := rng.gamma(3, 10, n).round(1)),
            "most": (low + rng.gamma(rng.uniform(1, 4), 8, n)).round(1),
        },
        {"note": _phrases(rng, n), "status": np.full(n, _names(rng, 1)[0])},
        {"branch": _names(rng, parties)[party]},
    ]
    chosen = [part for part in parts if rng.random() < share] or parts[1:2]
    return _noise(rng, n, int(rng.integers(all(len(part) < 2 for part in chosen), 3))) | {
        name: values for part in chosen for name, values in part.items()
    }


def _sensor_log(rng: Rng, n: int) -> Columns:
    sensors = max(1, min(rng.choice([1, 1, 3, 5, 20, 150]), n // 12))
    length = n // sensors
    ticks = np.arange(length)
    if rng.random() < 0.25:  # The log was not always running.
        ticks += ticks // (length // 4 + 1) * 3 * length
    columns: Columns = {
        "time": np.tile(
            np.datetime64("2024-01-01T00:00:00") + ticks * rng.choice([600, 3600, 86_400]), sensors
        ).astype(str)
    }
    if sensors > 1:
        columns["sensor"] = np.repeat(_names(rng, sensors), length)
    for at in range(rng.integers(1, 5)):
        shape = sensors, length
        walks = rng.standard_t(rng.uniform(3, 20), (sensors + 1, length)) * np.sqrt(
            np.diff(ticks, prepend=-1)
        )
        walks = (walks + rng.choice([0, 0, 2])).cumsum(axis=1) / length**0.5
        shared = rng.choice([0, 0.5, 0.95])
        walk = (
            (shared * walks[0] + (1 - shared) * walks[1:]) / max(walks.std(), 1) * rng.uniform(0, 2)
        )
        cycle = np.sin(ticks * 2 * np.pi / rng.choice([24, 48, 200])) * rng.choice([0, 0.3, 1])
        signal = (
            walk
            + cycle
            + rng.normal(0, rng.choice([0.02, 0.1, 0.5]), shape)
            + rng.normal(0, rng.choice([0.1, 1, 3]), (sensors, 1))
        )
        values = (
            np.exp(signal / 3 + 5)
            if rng.random() < 0.4
            else signal * 5 + rng.choice([15, 60, 1000])
        )
        columns[f"reading {at}"] = values.ravel().round(rng.choice([0, 1, 2, 2]))
    if rng.random() < 0.2:
        changes = (rng.random(sensors * length) < rng.uniform(0.02, 0.5)).cumsum()
        columns["setting"] = rng.integers(10, 90, changes[-1] + 1)[changes]
    return columns


_MAKERS = (_noise_table, _ledger, _sensor_log, _small_ledger, _noise_table, _ledger, _sensor_log)
