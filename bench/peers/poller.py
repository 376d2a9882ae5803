"""The usual way to watch a job's memory: walk its tree with psutil.

Usage:
    poller.py run FILE COMMAND...   poll a command every 100 ms
    poller.py pss FILE COMMAND...   the same, and read PSS too
    poller.py once FILE PID         walk one tree once

All write what they found to FILE, as JSON.
"""

import json
import subprocess
import sys
import time
from dataclasses import asdict, dataclass, field

import psutil

INTERVAL_SECONDS = 0.1


@dataclass
class Sample:
    """One walk. Private memory is RSS less its file and shared pages."""

    members: set[psutil.Process] = field(default_factory=set)
    rss: int = 0
    private: int = 0
    pss: int = 0


@dataclass
class Findings:
    processes: int = 0
    peak_rss_bytes: int = 0
    peak_private_bytes: int = 0
    seconds: float = 0
    peak_pss_bytes: int = 0


def walk(root: psutil.Process, with_pss: bool = False) -> Sample:
    sample = Sample()
    for process in [root, *root.children(recursive=True)]:
        try:
            memory = process.memory_full_info() if with_pss else process.memory_info()
        except psutil.NoSuchProcess:
            continue
        sample.members.add(process)
        sample.rss += memory.rss
        sample.private += memory.rss - memory.shared
        sample.pss += getattr(memory, "pss", 0)
    return sample


def run(command: list[str], with_pss: bool) -> Findings:
    found = Findings()
    seen: set[psutil.Process] = set()
    start = time.perf_counter()
    job = subprocess.Popen(command)
    root = psutil.Process(job.pid)
    while job.poll() is None:
        sample = walk(root, with_pss)
        seen |= sample.members
        found.peak_rss_bytes = max(found.peak_rss_bytes, sample.rss)
        found.peak_private_bytes = max(found.peak_private_bytes, sample.private)
        found.peak_pss_bytes = max(found.peak_pss_bytes, sample.pss)
        time.sleep(INTERVAL_SECONDS)
    if job.returncode != 0:
        sys.exit(f"poller: the job ended with status {job.returncode}")
    found.processes = len(seen)
    found.seconds = time.perf_counter() - start
    return found


def once(pid: int) -> Findings:
    start = time.perf_counter()
    sample = walk(psutil.Process(pid))
    seconds = time.perf_counter() - start
    return Findings(len(sample.members), sample.rss, sample.private, seconds)


def main(args: list[str]) -> None:
    if len(args) < 3 or args[0] not in ("run", "pss", "once"):
        sys.exit(__doc__)
    found = once(int(args[2])) if args[0] == "once" else run(args[2:], with_pss=args[0] == "pss")
    with open(args[1], "w", encoding="utf-8") as file:
        json.dump(asdict(found), file)


if __name__ == "__main__":
    main(sys.argv[1:])
