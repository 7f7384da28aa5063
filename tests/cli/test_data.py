"""Importing, correcting and syncing series from the command line."""

import gzip
from pathlib import Path

import pandas as pd

from app.sources.files import observations_csv
from app.times import HOUR, iso
from tests.cli.running import write
from tests.support.drivers import as_csv, planted
from tests.support.server import pool
from tests.support.syncing import rows


def test_a_history_is_replaced_cut_and_synced_anew(curvecast, empty_server):
    frame = pool(days=10)[["time", "value"]]
    zoneless = observations_csv(frame, "pool").replace(b"Z", b"")
    (folder := Path("packed")).mkdir()
    (folder / "mine.csv.gz").write_bytes(gzip.compress(zoneless))
    empty_server.upload("mine", frame.assign(value=1.01 * frame["value"]))

    assert "add --replace to swap it" in curvecast("import packed").err
    assert (
        "40 stored rows were removed"
        in curvecast("import packed --replace --timezone Europe/Paris").out
    )
    assert empty_server.get("/pools/mine")["first"] == iso(frame["time"][0] - HOUR)
    twice = curvecast("import packed packed --replace --name mine")
    assert "replace the one before" in twice.err

    assert "--start, --end or both" in curvecast("delete-rows mine").err
    assert "4 removed" in curvecast("delete-rows mine --start 2024-12-30 --end 2024-12-30").out

    address = empty_server.curve.add("0x" + "ab" * 20).address
    assert curvecast(f"sync mine --address {address} --replace").code == 0
    assert rows(empty_server, "mine") == empty_server.curve.served(address)
    assert "add --replace." in curvecast(f"sync mine --address 0x{'cd' * 20}").err
    partly = curvecast("sync nowhere mine --json")
    assert partly.code == 1 and partly.json["items"][0]["status"] == "succeeded"


def test_a_long_table_keeps_its_names_and_they_stay_text(curvecast):
    names = ["[red]a[/bold]", "b?c#d %41"]
    rows = [(name, f"2024-01-0{day}", 1 + day / 1e4) for name in names for day in (1, 2)]
    pd.DataFrame(rows, columns=["unique_id", "ds", "\x1b[2Jy"]).to_csv("long.csv", index=False)
    shown = curvecast("import long.csv --simulated").out
    assert "[red]a[-bold] (simulated)" in shown
    assert "\x1b" not in shown and r"\x1b[2Jy" in shown
    for name in names:
        assert curvecast(f"export observations '{name}'").out.count("\n") == 3


def test_a_changed_file_is_refused_until_overwritten(curvecast):
    frame = pool(5, days=3)
    write("again.csv", frame)
    assert curvecast("import again.csv --simulated").code == 0
    write("again.csv", frame.assign(value=frame["value"] * 1.0001))
    refused = curvecast("import again.csv --simulated")
    assert refused.code == 1 and "again.csv: " in refused.err and "--overwrite" in refused.err
    (file,) = curvecast("import again.csv --simulated --overwrite --json").json["items"]
    assert file["items"][0]["updated"] == len(frame)


def test_a_source_that_fails_is_reported(curvecast, empty_server):
    empty_server.upload("uploaded", pool(days=10))
    assert curvecast("sync 3pool").code == 0
    assert curvecast("sync btc --kind coin").code == 0
    assert [each["name"] for each in curvecast("sync --json").json["items"]] == ["3pool"]
    empty_server.curve.outage = "500"
    ran = curvecast("sync --json")
    assert ran.code == 1 and ran.json["items"][0]["status"] == "failed" and "HTTP 500" in ran.err

    checked = curvecast("check-sources --json")
    assert checked.code == 1
    assert {each["service"] for each in checked.json["items"] if each["ok"]} == {"binance"}


def test_an_import_names_the_unused_columns_and_the_option_that_keeps_them(curvecast, empty_server):
    Path("gassy.csv").write_bytes(as_csv(planted(days=12).assign(gas=7)))
    assert "not used: eth. --covariates keeps" in curvecast("import gassy.csv --covariates gas").err
    assert empty_server.get("/pools/gassy")["covariates"] == ["gas"]
    unknown = curvecast("benchmark gassy.csv --covariates eth,sol")
    assert "'sol' is no stored series" in unknown.err and "--covariates sol" in unknown.err
    assert empty_server.get("/pools/gassy")["covariates"] == ["gas", "eth"]
