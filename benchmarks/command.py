"""Times the whole `streamtext` process. It needs Linux."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple


class Run(NamedTuple):
    seconds: float
    megabytes: float  # at the peak
    output: str

    def records(self, kind: str) -> list[dict]:
        return [r for r in map(json.loads, self.output.splitlines()) if r["type"] == kind]


def streamtext(*arguments: object, cores: int = 0, **environment: str) -> Run:
    """`cores` limits it to so many."""
    command = [sys.executable, "-m", "streamtext", *map(str, arguments)]
    if cores:
        chosen = sorted(os.sched_getaffinity(0))[:cores]
        command = ["taskset", "-c", ",".join(map(str, chosen)), *command]
    with tempfile.TemporaryFile("w+") as output:
        began = time.perf_counter()
        process = subprocess.Popen(command, stdout=output, env=os.environ | environment)
        # A child's ru_maxrss starts from its parent's, so the peak is read from /proc.
        status, peak = Path(f"/proc/{process.pid}/status"), 0
        while process.poll() is None:
            lines = [line for line in status.read_text().splitlines() if line.startswith("VmHWM")]
            peak = int(lines[0].split()[1]) if lines else peak
            time.sleep(0.01)
        seconds = time.perf_counter() - began
        if process.returncode:
            raise SystemExit(f"failed: {command}")
        output.seek(0)
        return Run(seconds, peak / 1024, output.read())
