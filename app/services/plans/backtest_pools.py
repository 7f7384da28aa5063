"""Which of a benchmark's pools a backtest compares, and why any other is left out."""

from collections.abc import Iterable, Mapping, Sequence

from app.errors import Invalid
from app.forecasting.allocation.backtest import overlapping
from app.forecasting.data.predictions import Predictions, scored_rows
from app.schemas.backtests import BacktestQuery, LeftOut
from app.services.benchmarks.read import erratic_names
from app.services.series.lookup import choices
from app.store.tables import MemberRow


class Selection:
    def __init__(
        self, pools: Sequence[MemberRow], model: str, found: Mapping[str, Mapping[str, Predictions]]
    ) -> None:
        self._model = model
        self.erratic = {*erratic_names(pools)}
        self.tables = {m.name: scored_rows(found[m.name][model]) for m in pools if m.name in found}
        """The test rows of each pool that is still in."""
        self._units = {m.name: m.series.denomination if m.series else None for m in pools}
        self._reasons = dict.fromkeys(self._units - found.keys(), f"{model} has no result on it.")

    @property
    def denomination(self) -> str | None:
        units = {self._units[name] for name in self.tables}
        return units.pop() if len(units) == 1 else None

    @property
    def left_out(self) -> list[LeftOut]:
        return [LeftOut(name=name, reason=self._reasons[name]) for name in sorted(self._reasons)]

    def leave_out(self, names: Iterable[str], reason: str) -> None:
        for name in [*names]:
            self._reasons[name] = reason
            del self.tables[name]

    def keep_one_denomination(self, query: BacktestQuery) -> None:
        """Pools that the caller names may be mixed."""
        if query.denomination or not query.pools:
            units = dict.fromkeys(self._units[name] for name in self.tables)
            chosen = query.denomination or max(units, key=self._preference, default=None)
            for unit in units.keys() - {chosen}:
                self.leave_out(self._in(unit), f"Its denomination is {unit or 'not known'}.")

    def too_few(self, needed: str) -> Invalid:
        causes = choices([f"{each.name} ({each.reason})" for each in self.left_out])
        cause = f"A backtest of {self._model} needs {needed}."
        return Invalid(cause + f" Left out: {causes}" * bool(causes))

    def _in(self, unit: str | None) -> dict[str, Predictions]:
        return {name: rows for name, rows in self.tables.items() if self._units[name] == unit}

    def _preference(self, unit: str | None) -> tuple[bool, bool, int, int]:
        """For the denomination with most pools tested together, and then the latest.

        Pools with no known denomination may be a mixture, so they are a last resort.
        """
        own = self._in(unit)
        together, latest = len(overlapping(own)), max(rows["origin"][-1] for rows in own.values())
        return together > 1, unit is not None, together, int(latest)
