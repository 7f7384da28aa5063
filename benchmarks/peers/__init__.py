"""Programs that do Curvecast's work with other tools. Each reads a job and prints its result.

All but `bare` and `circuits` run in the peers' own environment, which has no Curvecast.
"""

import json
import sys
from collections.abc import Callable
from typing import Any

CORES = 2
Json = dict[str, Any]


def answer(work: Callable[[Json], Json]) -> None:
    """The job arrives on standard input. The result is the last line of standard output."""
    print("\n" + json.dumps(work(json.load(sys.stdin))))
