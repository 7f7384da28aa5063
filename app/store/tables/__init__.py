"""The database's tables, each as the class of its rows. Change them only with a migration."""

from app.store.tables.alerts import (
    UNSENT,
    AlertKind,
    AlertRow,
    DeliveryRow,
    DeliveryStatus,
    Phase,
    WatchRow,
)
from app.store.tables.base import ACTIVE, FINISHED, Base, Json
from app.store.tables.benchmarks import (
    ArtifactRow,
    BenchmarkRow,
    BenchmarkStatus,
    MemberRow,
    OutputRow,
    ResultRow,
    SnapshotRow,
    TaskRow,
)
from app.store.tables.forecasts import FORECAST_KEY, ForecastRow, Unscored
from app.store.tables.series import ChunkRow, SeriesRow, SyncPurpose, SyncRow, SyncStatus
from app.store.tables.service import FollowedRow, RuleRow, ServiceRow

__all__ = [
    "ACTIVE",
    "FINISHED",
    "FORECAST_KEY",
    "UNSENT",
    "AlertKind",
    "AlertRow",
    "ArtifactRow",
    "Base",
    "BenchmarkRow",
    "BenchmarkStatus",
    "ChunkRow",
    "DeliveryRow",
    "DeliveryStatus",
    "FollowedRow",
    "ForecastRow",
    "Json",
    "MemberRow",
    "OutputRow",
    "Phase",
    "ResultRow",
    "RuleRow",
    "SeriesRow",
    "ServiceRow",
    "SnapshotRow",
    "SyncPurpose",
    "SyncRow",
    "SyncStatus",
    "TaskRow",
    "Unscored",
    "WatchRow",
]
