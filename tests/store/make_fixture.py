"""Write this version's database and artifacts, for every later version to open.

    python -m tests.store.make_fixture

Run it once for each release, and keep the earlier releases' files as they are.
"""

import json
import shutil
import subprocess
import tempfile
from pathlib import Path

from app import __version__
from app.store.artifacts import FORMAT
from tests.support.server import CURVECAST, Server, environment, pool

FIXTURES = Path(__file__).with_name("fixtures")
MODELS = ("auto", "xgboost", "trailing_1d")
HELD_BACK = 4


def main():
    with tempfile.TemporaryDirectory() as scratch, Server(Path(scratch, "server")) as server:
        history, backup = pool(days=120), Path(scratch, "backup")
        server.upload("kept", history[:-HELD_BACK], simulated=True)
        benchmark = server.benchmark(models=MODELS)
        assert benchmark["status"] == "succeeded", benchmark
        # Deleted rows, whose ids must stay spent, and a setting.
        server.upload("deleted", history, simulated=True)
        spent = server.post("/benchmarks", {"pools": ["deleted"], "models": ["no_change"]})["id"]
        server.http.delete(f"/benchmarks/{spent}").raise_for_status()
        server.http.delete("/pools/deleted").raise_for_status()
        server.http.put("/schedule", json={"retrain_every_hours": 48}).raise_for_status()
        command = [*CURVECAST, "backup", backup]
        subprocess.run(command, cwd=server.folder, env=environment(), check=True)

        expected = {
            "format": FORMAT,
            "observations": server.get("/pools/kept/observations", limit=10_000)["items"],
            "skill": {row["model"]: row["skill"] for row in server.get("/leaderboard")["rows"]},
        }
        # Forecasts from rows that the backup lacks can only come from its artifacts.
        newer = history[-HELD_BACK:]
        server.upload("kept", newer, simulated=True)
        expected["newer"] = newer.to_dict("list")
        expected["return_pct"] = {
            model: server.get("/pools/kept/forecast", model=model)["return_pct"] for model in MODELS
        }
        (backup / "expected.json").write_text(json.dumps(expected))
        written = Path(shutil.make_archive(str(FIXTURES / __version__), "zip", backup))
    print(f"Wrote {written.name}: {written.stat().st_size // 1000} kB.")


if __name__ == "__main__":
    main()
