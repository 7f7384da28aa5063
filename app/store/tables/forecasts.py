"""The forecasts that were served."""

from typing import Literal

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, composite, mapped_column, relationship

from app.forecasting.forecast import Forecast
from app.forecasting.spec import Spec
from app.store.tables.base import IDS_NEVER_REUSED, Base, Json, owner
from app.store.tables.series import SeriesRow
from app.times import Micros

Unscored = Literal["late", "bad_reading", "corrected"]
FORECAST_KEY = ("series_id", "version", "model", "trained_by", "spec")


class ForecastRow(Base):
    __tablename__ = "forecasts"
    __table_args__ = (sa.UniqueConstraint(*FORECAST_KEY), IDS_NEVER_REUSED)

    id: Mapped[int] = mapped_column(primary_key=True)
    series_id: Mapped[int] = owner("series", primary_key=False)
    version: Mapped[int]  # The series' own when this was made, plus its covariates' revision.
    spec: Mapped[Spec]
    model: Mapped[str]  # Several, with commas, for an average.
    trained_by: Mapped[str]  # Each one's benchmark. No foreign key: a track record outlives them.
    reference: Mapped[str]
    issued: Mapped[Micros]
    forecast: Mapped[Forecast] = composite(Forecast)
    details: Mapped[Json]  # Further fields of the reply.
    actual: Mapped[float | None]  # Log growth, without events.
    observed: Mapped[float | None]  # The price at the target time.
    unscored: Mapped[Unscored | None]
    series: Mapped[SeriesRow] = relationship(viewonly=True)

    @property
    def benchmarks(self) -> dict[str, int]:
        return dict(zip(self.model.split(","), map(int, self.trained_by.split(",")), strict=True))
