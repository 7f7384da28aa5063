import csv
import io
from urllib.parse import quote

import pytest

from tests.support.checks import refusal
from tests.support.server import pool


def test_names_stay_text_in_paths_queries_headers_and_spreadsheets(either):
    name = "=cmd|'x';--\"\\..\\ü%"
    either.upload(quote(name, safe=""), pool(days=40))
    benchmark = either.benchmark(pools=[name], models=["knn"])
    assert either.get(f"/pools/{quote(name, safe='')}/forecast", model="knn")["name"] == name
    for path in ("/leaderboard", f"/benchmarks/{benchmark['id']}/predictions"):
        text = either.http.get(path, params={"series": name, "format": "csv"}).text
        assert {row["series"] for row in csv.DictReader(io.StringIO(text))} == {f"'{name}"}
    download = either.http.get(f"/pools/{quote(name, safe='')}/observations?format=csv")
    assert download.headers["content-disposition"].endswith(f"''{quote(name, safe='')}.csv")
    assert not [each for each in either.folder.rglob("*") if "cmd" in each.name]
    refusal(either.send("a%00b", pool(days=2)), 422)


@pytest.mark.parametrize("format", ["csv", "json"])
def test_a_denomination_survives_a_download_and_an_upload(server, format):
    server.upload(f"original-{format}", pool(2), denomination="USD")
    download = server.http.get(f"/pools/original-{format}/observations", params={"format": format})
    server.upload(f"copy-{format}", download.content)
    assert server.get(f"/pools/copy-{format}")["denomination"] == "USD"
