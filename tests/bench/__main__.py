import argparse
import contextlib
import dataclasses
import io
import json
import os
import platform
import re
import resource
import sys
from pathlib import Path

from bench import agent, clients, commands, footprint, gets, holders, leases, pools, programs, python, sites, spring
from harness.paths import BUILD

SECTIONS = {
    "leases": leases.rows,
    "pools": pools.rows,
    "gets": gets.get_rows,
    "clients": clients.rows,
    "spring": spring.rows,
    "python": python.rows,
    "holders": holders.rows,
    "sites": sites.rows,
    "start": gets.start_rows,
    "native": programs.rows,
    "agent": agent.rows,
    "footprint": footprint.rows,
    "commands": commands.rows,
}


def main():
    parser = argparse.ArgumentParser(prog="scripts/bench", description="Needs root, for BPF, and an idle machine.")
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"any of {', '.join(SECTIONS)}; all by default")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--json", type=Path, default=BUILD / "bench.json")
    options = parser.parse_args()
    if unknown := set(options.sections) - set(SECTIONS):
        parser.error(f"no such section: {', '.join(unknown)}")
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)

    processor = re.search(r"model name\s*: (.*)|$", Path("/proc/cpuinfo").read_text())[1] or platform.machine()
    results = {"machine": f"{os.cpu_count()} cores of {processor}, Linux {platform.release().split('-')[0]}"}
    print(results["machine"])
    table = sys.stdout
    for name in options.sections or SECTIONS:
        print(f"\n| {name} | Median | Range | Goal | Beside |\n|---|---|---|---|---|")
        # The harness prints each program's log as it ends.
        with contextlib.redirect_stdout(io.StringIO()):
            for row in SECTIONS[name](options.repeats):
                print(f"| {' | '.join(row.cells())} |", file=table, flush=True)
                results.setdefault(name, []).append(dataclasses.asdict(row))
                options.json.write_text(json.dumps(results, indent=1))


main()
