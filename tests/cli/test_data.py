"""Mending a history from the command line."""

import gzip

from app.sources.files import observations_csv
from app.times import HOUR, iso
from tests.support.server import pool
from tests.support.syncing import rows


def test_a_history_is_replaced_cut_and_synced_anew(curvecast, keyed, curve):
    frame = pool(days=10)[["time", "value"]]
    zoneless = observations_csv(frame, "pool").replace(b"Z", b"")
    (folder := keyed.folder / "packed").mkdir()
    (folder / "mine.csv.gz").write_bytes(gzip.compress(zoneless))
    keyed.upload("mine", frame.assign(value=1.01 * frame["value"]))

    assert "add --replace to swap it" in curvecast("import packed").err
    assert (
        "40 stored rows were removed"
        in curvecast("import packed --replace --timezone Europe/Paris").out
    )
    assert keyed.get("/pools/mine")["first"] == iso(frame["time"][0] - HOUR)
    twice = curvecast("import packed packed --replace --name mine")
    assert "replace the one before" in twice.err

    assert "--start, --end or both" in curvecast("delete-rows mine").err
    assert "4 removed" in curvecast("delete-rows mine --start 2024-12-30 --end 2024-12-30").out

    address = curve.add("0x" + "ab" * 20).address
    assert curvecast(f"sync mine --address {address} --replace").code == 0
    assert rows(keyed, "mine") == curve.served(address)
    assert "add --replace." in curvecast(f"sync mine --address 0x{'cd' * 20}").err
    partly = curvecast("sync nowhere mine --json")
    assert partly.code == 1 and partly.json["items"][0]["status"] == "succeeded"
