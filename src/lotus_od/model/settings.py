"""What the user chose for a fit."""

from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Any, Self

from lotus_od.errors import LotusError, require_known
from lotus_od.storage.codec import added_field
from lotus_od.tables import ColumnOptions


@dataclass(frozen=True)
class Settings:
    """The parameters of `Lotus`, checked."""

    method: str = "default"
    contamination: float | None = None
    n_outliers: int | None = None
    entity: str | None = None
    time: str | None = None
    columns: ColumnOptions = field(default_factory=ColumnOptions)
    neighbours: str = "transport"
    seed: int = 0
    clean: bool = added_field(False)
    may_vary: tuple[str, ...] = added_field(())
    """The columns whose values may shift from one file to the next."""

    def __post_init__(self) -> None:
        share, count = self.contamination, self.n_outliers
        if share is not None and count is not None:
            raise LotusError("Give either contamination or n_outliers, not both.")
        if share is not None and not (isinstance(share, Real) and 0 < share <= 0.5):
            raise LotusError(f"contamination is a share above 0 and up to 0.5, not {share!r}.")
        if count is not None and not (isinstance(count, Integral) and int(count) >= 0):
            raise LotusError(f"n_outliers is a whole number from 0 up, not {count!r}.")
        if not 0 <= self.seed < 2**32:
            raise LotusError(f"The seed must be from 0 to {2**32 - 1:,}, not {self.seed}.")
        if self.method == "paper" and (self.entity or self.time):
            raise LotusError("The paper's method has no use for an entity or a time.")
        if self.clean and (self.method == "paper" or self.share_of(1) is not None):
            raise LotusError(
                "Clean rows have no outliers to count, and the paper's method assumes some. "
                "Leave out clean, or else contamination, n_outliers and method."
            )
        if self.entity is not None and self.entity == self.time:
            raise LotusError("The entity and the time must be different columns.")
        require_known("kind of neighbours", self.neighbours, ("transport", "random"))

    @classmethod
    def of(cls, label: str | None = None, **chosen: Any) -> Self:
        """From flat parameters. The column `label` is ignored too."""
        columns = {
            name: chosen.pop(name) for name in ColumnOptions.__dataclass_fields__ if name in chosen
        }
        return cls(columns=ColumnOptions(**columns).ignoring(label), **chosen)

    def share_of(self, n_rows: int) -> float | None:
        """The share of the rows to flag, if the user has set one."""
        return self.contamination if self.n_outliers is None else self.n_outliers / n_rows
