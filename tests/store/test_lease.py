from app.store.database import service_state
from app.store.lease import Lease


def test_the_lease_has_one_holder_until_it_is_released_or_runs_out(database, monkeypatch):
    monkeypatch.setattr("app.store.lease.LEASE_SECONDS", 3600)
    first, second, third = (Lease(database) for _ in range(3))
    first.renew()
    second.renew()
    assert (first.held, second.held) == (True, False)

    first.release()
    second.renew()
    first.renew()
    assert (first.held, second.held) == (False, True)

    with database.write() as session:
        service_state(session).lease_ends = 1
    third.renew()
    assert third.held
