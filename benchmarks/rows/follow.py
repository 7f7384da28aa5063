"""From an empty folder to a first ranking, against stand-ins, with the real pause between calls."""

import json
from collections.abc import Iterator

from app.settings import Settings
from benchmarks.harness import Line, Run
from benchmarks.programs import run_command
from tests.support.server import CURVECAST
from tests.support.stand_ins.llama import LlamaStandIn
from tests.support.stand_ins.pool_lists import ListStandIn

REAL_PAUSE = Settings.model_fields["source_pause_seconds"].default


def first_ranking(run: Run) -> Iterator[Line]:
    count, days = run.size((150, 365), (4, 60))
    with ListStandIn(days) as curve, LlamaStandIn(curve) as llama:
        curve.add_many(count)
        output, usage = run_command(
            [*CURVECAST, "follow", "--min-tvl", "1000000", "--no-wait", "--json"],
            run.scratch,
            CURVECAST_CURVE_URL=curve.url,
            CURVECAST_CURVE_API_URL=curve.url,
            CURVECAST_LLAMA_URL=llama.url,
            CURVECAST_SOURCE_PAUSE_SECONDS=str(REAL_PAUSE),
        )
    if len((ranking := json.loads(output))["items"]) != count:
        raise RuntimeError(f"Some pools were not ranked: {ranking['unranked'][:3]}")
    calls = curve.calls()
    yield Line(
        f"`curvecast follow`: from an empty folder to a ranking of {count} pools",
        usage.time,
        f"{calls['prices']} calls to the Prices API and {calls['api']} to the Curve API",
        usage.memory,
        "under 5 minutes",
        usage.seconds < 300,
    )
