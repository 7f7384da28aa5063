"""Running a contender in a process of its own, and installing the peers."""

import json
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from benchmarks.harness import Usage, measured
from benchmarks.peers import CORES, Json
from tests.support.server import environment

ROOT = Path(__file__).resolve().parents[1]
PEERS = ROOT / ".venv-peers"
REQUIREMENTS = ROOT / "benchmarks" / "peers" / "requirements.txt"
OUR_PYTHON = Path(sys.executable)


def peers_python() -> Path:
    """The peers' interpreter. Their environment is installed if it is missing or out of date."""
    python, installed = PEERS / "bin" / "python", PEERS / REQUIREMENTS.name
    wanted = REQUIREMENTS.read_text()
    if not installed.exists() or installed.read_text() != wanted:
        print(f"Installing the peers into {PEERS}", file=sys.stderr)
        subprocess.run([OUR_PYTHON, "-m", "venv", PEERS], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", "-r", REQUIREMENTS], check=True)
        installed.write_text(wanted)
    return python


def run_program(python: Path, module: str, job: Json, threads: int = 1) -> tuple[Json, Usage]:
    """The result that `benchmarks.<module>` gives for this job, and what it took."""
    limits = {f"{library}_NUM_THREADS": str(threads) for library in ("OMP", "MKL", "OPENBLAS")}
    command = [str(python), "-m", f"benchmarks.{module}"]
    output, usage = run_command(command, ROOT, json.dumps(job), **limits)
    return json.loads(output.splitlines()[-1]), usage


def run_command(
    command: Sequence[str], folder: Path, given: str = "", **variables: str
) -> tuple[str, Usage]:
    """Its output, and what it took. The caller's own CURVECAST_ settings are left out."""
    process = subprocess.Popen(
        command,
        cwd=folder,
        env=environment(workers=CORES) | variables,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )
    with process, measured(process.pid) as usage:
        output, errors = process.communicate(given)
    if process.returncode:
        raise RuntimeError(f"`{' '.join(command)}` failed:\n{errors[-4000:]}")
    return output, usage
