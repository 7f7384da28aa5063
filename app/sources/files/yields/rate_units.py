"""Read a column of rates in percent, whether it is written in percent or as fractions."""

from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc

from app.forecasting.arrays import Floats, Mask
from app.remedies import set_option
from app.sources.files.numbers import parse_numbers
from app.sources.files.raw_table import Column, RawTable, quote
from app.sources.files.read_options import RateUnit, ReadOptions, ReadReport
from app.sources.files.units import BLANKS
from app.sources.files.yields.rate_names import Rate, is_defillama

FEWEST_READINGS = 3  # Fewer could all be one spike.
_ADVICE = "Give the unit of the rates: percent if 4.2 means 4.2%, or fraction if 0.042 does."


class RateReader:
    """The unit comes from a cell's % sign, else the column's name, `rates` or the file."""

    def __init__(
        self, rates: Sequence[Rate], table: RawTable, options: ReadOptions, how: ReadReport
    ) -> None:
        self.how, self.hidden_signs = how, table.percent_format
        self.given = self.default = options.rates
        if self.default or self.hidden_signs:
            return
        if is_defillama(rates):
            self.default = "percent"
        elif any(self._is_too_high_for_fractions(rate) for rate in rates):
            self.default = "percent"
            how.notes.append("Rates were read as percent, since most base rates are 1 or more.")

    def unit(self, rate: Rate) -> RateUnit | None:
        return (None if self.hidden_signs else rate.unit) or self.default

    def read(self, rate: Rate) -> Floats:
        column, unit, mark = rate.column, self.unit(rate), self.how.decimal
        values = parse_numbers(column, mark, 2 if unit == "fraction" else 0)
        signed = np.zeros(len(values), dtype=bool) if column.numeric else _has_sign(column)
        if signed.any():  # Parsing has divided those by 100.
            values[signed] = parse_numbers(column.take(np.flatnonzero(signed)), mark, 2)
        why = f"is not a finite number with {mark!r} as its decimal mark. Correct or clear it."
        column.refuse(~np.isfinite(values), why, unless=BLANKS)

        needs_unit = ~signed & (np.abs(values) > 0)
        if not unit:
            hint = ", since a workbook holds a cell shown as 4.2% as 0.042" * self.hidden_signs
            why = f"could be in percent or a fraction{hint}. {_ADVICE}"
            column.refuse(needs_unit, why, remedy=set_option("rates", "percent", "fraction"))
        used = unit if unit and needs_unit.any() else "percent"
        if self.given not in (None, used) and np.abs(np.nan_to_num(values)).any():
            self.how.notes.append(f"{quote(column.name)} gives its own unit: {used}.")
        self.how.rates = "fraction" if "fraction" in (used, self.how.rates) else "percent"
        return values

    def _is_too_high_for_fractions(self, rate: Rate) -> bool:
        """Rewards can stay above 100% a year, but a pool's fees do not."""
        if rate.part != "base" or rate.unit:
            return False
        values = parse_numbers(rate.column.sample, self.how.decimal)
        values = values[np.isfinite(values)]
        return len(values) >= FEWEST_READINGS and bool(np.median(values) >= 1)


def _has_sign(column: Column) -> Mask:
    return pc.ends_with(column.text, "%").to_numpy()
