"""The database, artifacts, cluster, lease and alert destinations that every call works with."""

from dataclasses import dataclass, field

from app.background_thread import Loop
from app.compute.cluster.cluster import Cluster
from app.services.alerts import destinations
from app.settings import Settings
from app.store.artifacts import Artifacts
from app.store.database import Database
from app.store.lease import Lease


@dataclass
class Runtime:
    settings: Settings
    loops: list[Loop] = field(default_factory=list)
    objects: dict[str, str] = field(default_factory=dict)
    """By name, the pickled models of a Python caller in this process. No request can add one."""

    def __post_init__(self) -> None:
        self.destinations = destinations.load(self.settings.alert_urls)
        self.database = Database(self.settings.database_url.get_secret_value())
        self.artifacts = Artifacts(self.settings.models_store)
        self.cluster = Cluster(self.settings)
        self.lease = Lease(self.database)

    def wake(self) -> None:
        """There is new work in the database. Another replica finds it at its next look."""
        for loop in self.loops:
            loop.start()
            loop.wake()
