"""The default forecaster on the eight real pools, as they are and with faults planted in one."""

import pytest

from app.sources.files import ReadOptions, read_file
from tests.support.checks import rows_by_model


def test_auto_keeps_its_lead_and_its_coverage(server, data):
    files = {f"real-{file.stem}": file for file in data.glob("pools/*.csv")}
    for name, file in files.items():
        server.upload(name, file.read_bytes())
    benchmark = server.benchmark(pools=[*files])
    auto = rows_by_model(server, benchmark)["auto"]
    assert auto["series_count"] == 8
    assert benchmark["flags"] == {
        "real-3pool": ["imbalance", "outflow"],  # USDT's run in May 2022.
        "real-frxeth": ["imbalance"],
    }
    assert auto["skill"] >= 0.18 and 0.86 <= auto["coverage"] <= 0.94


@pytest.mark.parametrize(
    ("factor", "start", "end", "flags", "within"),
    [
        (0.7, -1, None, ["loss"], 0.15),
        (1.01, -1, None, ["jump"], 0.15),
        (1.01, -4, None, ["jump"], 0.05),
        (1.5, -19, -18, [], 0.02),
    ],
)
def test_a_fault_leaves_a_real_pools_rate(server, data, factor, start, end, flags, within):
    file = data / "pools/crvusd-usdc.csv"
    clean = read_file(file.read_bytes(), "pool", ReadOptions()).frames[""]
    values = clean["value"].to_numpy().copy()
    values[start:end] *= factor
    names = [f"{each}-{factor}{start}" for each in ("clean", "faulty")]
    server.upload(names[0], clean)
    server.upload(names[1], clean.assign(value=values))
    usual, made = (server.get(f"/pools/{name}/forecast") for name in names)
    assert made["flags"] == [*flags, "stale"]
    for key in ("expected_apy_pct", "apy_upper_pct"):
        assert made[key] == pytest.approx(usual[key], rel=within)


def test_the_curve_papers_noise_is_erratic_though_not_marked_simulated(server, data):
    server.upload("real-aave", (data / "paper-pools/aave.csv").read_bytes())
    made = server.get("/pools/real-aave/forecast")
    assert ("erratic" in made["flags"], made["expected_apy_pct"]) == (True, None)
