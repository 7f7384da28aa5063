"""Time Curvecast beside its peers, on Linux. Keep the machine otherwise idle."""

import argparse
import os
import sys
import tempfile
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.harness import HEADER, METHOD, Line, Run
from benchmarks.peers import CORES
from benchmarks.rows import follow, interfaces, nets, papers, quantum, replies, scale, uploads

ROWS: dict[str, Callable[[Run], Iterator[Line]]] = {
    "curve-paper": papers.curve_paper,
    "plain-script": papers.plain_script,
    "nets": nets.nets,
    "quantum": quantum.quantum,
    "crypto-paper": papers.crypto_paper,
    "stored": replies.stored,
    "fresh": replies.fresh,
    "upload": uploads.upload,
    "many-pools": scale.many_pools,
    "total-yield": scale.total_yield,
    "follow": follow.first_ranking,
    "growth": scale.growth,
    "workers": scale.workers,
    "start": replies.start,
    "http": interfaces.http,
    "command-line": interfaces.command_line,
    "python": interfaces.python,
}


def main() -> None:
    options = _options()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:CORES])  # Children inherit it.
    out = options.out or Path("build", "benchmarks-quick" if options.quick else "benchmarks")
    (out / "rows").mkdir(parents=True, exist_ok=True)
    print(f"{METHOD}\n\n{HEADER}", flush=True)
    failed = []
    for name in options.rows or ROWS:
        with tempfile.TemporaryDirectory() as scratch:
            run = Run(options.data, options.quick, out, Path(scratch), options.plain_pools)
            if not _time_row(name, run):
                failed.append(name)
    print(f"\nSaved in {out / 'speed.md'}.")
    if failed:
        sys.exit(f"These rows failed: {', '.join(failed)}.")


def _time_row(name: str, run: Run) -> bool:
    """The saved table keeps every other row's newest result, so that one row can be rerun."""
    lines, finished = [], True

    def show(line: Line) -> None:
        lines.append(line.markdown(judged=not run.quick) + "\n")
        print(lines[-1], end="", flush=True)

    try:
        for line in ROWS[name](run):
            show(line)
    except Exception:  # The other rows are still worth their time.
        traceback.print_exc()
        show(Line(name, "failed", met=False))
        finished = False
    (run.out / "rows" / f"{name}.md").write_text("".join(lines))
    saved = (run.out / "rows" / f"{each}.md" for each in ROWS)
    table = "".join(path.read_text() for path in saved if path.exists())
    (run.out / "speed.md").write_text(f"{METHOD}\n\n{HEADER}\n{table}")
    return finished


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("rows", nargs="*", metavar="ROW", help=f"by default all of: {', '.join(ROWS)}")
    add(
        "--data",
        type=Path,
        metavar="FOLDER",
        help="holds paper-pools/ and coins/; without it, simulated series of their size stand in",
    )
    add("--quick", action="store_true", help="tiny sizes, which show only that each row works")
    add("--out", type=Path, metavar="FOLDER", help="by default build/benchmarks")
    add(
        "--plain-pools",
        type=int,
        metavar="N",
        help=f"run the plain script on the first N pools, a multiple of {CORES}, and scale it up",
    )
    options = parser.parse_args()
    if unknown := [name for name in options.rows if name not in ROWS]:
        parser.error(f"there is no row {unknown[0]!r}. Choose from {', '.join(ROWS)}.")
    if (count := options.plain_pools) is not None and (count < 1 or count % CORES):
        parser.error(f"--plain-pools must be a positive multiple of {CORES}, to fill every core.")
    if options.data and not options.data.is_dir():
        parser.error(f"--data: there is no folder {options.data}.")
    return options


if __name__ == "__main__":
    main()
