#!/usr/bin/env python3
"""CPU a call of dynaloop and the AWS SDKs, beside the floor, against a canned server on loopback.

The server has one core and each client in turn another. A client's runs alternate with the floor's, and the ratio is
the median over those pairs, so that a slow spell of the machine hits both.
"""

import argparse
import json
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from statistics import median

import awaited
import fixtures
import page
import peers
import sharing
import vectors
import wide
from fixtures import Json
from runner import Bench, Cell, Client, canned_server, verdict
from wide_cases import CASES

MAIN_WORKLOADS = ["get", "put", "q100", "q1m"]
# By transport and calls in flight: the ratio to the floor at most, or in memory the microseconds.
TARGETS = {
    ("https", 64): {"get": 1.2, "put": 1.2, "q100": 2.1, "q1m": 2.3},
    ("https", 1): {"get": 1.3, "put": 1.3, "q100": 3.0, "q1m": 3.0},
    ("memory", 1): {"small-get": 2.2, "small-put": 2.2, "small-q100": 54.0},
}
RSS_TARGET_MB = 16  # with 64 gets in flight
IDLE_TARGET_KB = 64
# Each prints its own figures, under the heading here, and fails if they miss its target.
PROGRAMS = {"bulk_writer": "", "slow_reader": "", "stream_decode": "\nDecoding stream records\n",
            "fake_speed growth": "\nThe fake, by the size of its table\n"}
COLUMNS = "{:<27} {:<11} {:<9} {:>9} {:>9} {:>9} {:>7} {:>12} {:>7}  {}"


def run_cell(bench: Bench, client: Client, floor: Client, cell: Cell, pairs: int) -> Json:
    runs, floors = [], []
    for _ in range(pairs):
        runs.append(bench.measure(client, cell))
        if cell.transport != "memory":
            floors.append(bench.measure(floor, cell).cpu_us)
    cpu_us, rss_mb = median(run.cpu_us for run in runs), max(run.rss_mb for run in runs)
    ratio = median(run.cpu_us / floor_us for run, floor_us in zip(runs, floors)) if floors else None
    allocations = [run.allocations for run in runs if run.allocations is not None]

    checks = []
    has_targets = client.title == "dynaloop"
    target = TARGETS.get((cell.transport, cell.in_flight), {}).get(cell.workload) if has_targets else None
    if target:
        checks.append((f"{target}x" if ratio else f"{target} us", (ratio or cpu_us) <= target))
    if has_targets and cell == Cell("get", "https", 64):
        checks.append((f"{RSS_TARGET_MB} MB", rss_mb <= RSS_TARGET_MB))
    print(COLUMNS.format(client.title, cell.workload, cell.transport, cell.in_flight, f"{cpu_us:.2f}",
                         f"{median(floors):.2f}" if floors else "-", wide.ratio(ratio),
                         f"{max(allocations):.2g}" if allocations else "-", f"{rss_mb:.1f}",
                         ", ".join(verdict(*check) for check in checks)), flush=True)
    return {"client": client.title, **asdict(cell), "cpu_us": cpu_us, "floor_us": median(floors) if floors else None,
            "ratio": ratio, "allocations": max(allocations, default=None), "rss_mb": rss_mb, "target": target,
            "met": all(met for _, met in checks)}


def run_cells(bench: Bench, programs: Path, args: argparse.Namespace) -> list[Json]:
    cells, others = chosen_cells(args), list(installed_peers(args.peers))
    if args.page and len(others) < len(peers.PEERS):
        sys.exit("--page needs every peer, or the page would lose a row")
    ours, floor = Client("dynaloop", [str(programs / "driver")]), Client("floor", [str(programs / "floor")])
    print(COLUMNS.format("client", "workload", "transport", "in flight", "CPU us", "floor us", "ratio",
                         "allocs/call", "RSS MB", "target"))
    shared = [cell for cell in cells if cell.workload in MAIN_WORKLOADS and cell.transport != "memory"
              and (args.concurrency or cell.in_flight > 1)]
    return ([run_cell(bench, ours, floor, cell, args.pairs or 5) for cell in cells]
            + [run_cell(bench, client, floor, cell, 1) for client in others for cell in shared])


def run_programs(bench: Bench, programs: Path) -> list[Json]:
    sizes = bench.output([str(programs / "idle"), bench.urls["https"]]).split()
    fresh_kb, rested_kb = (int(size) / 1024 for size in sizes)
    met = fresh_kb <= IDLE_TARGET_KB
    rows: list[Json] = [{"met": met, "text": f"idle TLS connection: {fresh_kb:.1f} KB of heap, {rested_kb:.1f} KB after "
                                             f"two seconds (target {verdict(f'{IDLE_TARGET_KB} KB', met)})\n"}]
    print("\n" + rows[0]["text"], end="", flush=True)
    for program, heading in PROGRAMS.items():
        name, *arguments = program.split()
        run = bench.run([str(programs / name), *arguments])
        rows.append({"met": run.returncode == 0, "text": heading + run.stdout})
        print(rows[-1]["text"], end="", flush=True)
    return rows


def installed_peers(names: list[str]) -> Iterator[Client]:
    peers.FOLDER.mkdir(parents=True, exist_ok=True)
    for name in names:
        title, install, warm_up_s = peers.PEERS[name]
        try:
            yield Client(title, install(), warm_up_s, round_s=0.5)
        except (OSError, subprocess.CalledProcessError) as error:
            print(f"{title} is left out, because it could not be installed: {error}", file=sys.stderr)


def is_full_run(args: argparse.Namespace) -> bool:
    return not (args.workloads or args.transports or args.concurrency or args.wide or args.sharing or args.awaited
                or args.vectors)


def chosen_cells(args: argparse.Namespace) -> list[Cell]:
    """Those with a target; or, once any of the three is chosen, every combination."""
    if is_full_run(args):
        return [Cell(workload, *setting) for setting, targets in TARGETS.items() for workload in targets]
    return [Cell(workload, transport, in_flight) for transport in args.transports or ["https"]
            for in_flight in args.concurrency or [1 if transport == "memory" else 64]
            for workload in args.workloads or MAIN_WORKLOADS]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("--workloads", nargs="+", choices=[workload.name for workload in fixtures.workloads()])
    parser.add_argument("--transports", nargs="+", choices=["http", "https", "memory"])
    parser.add_argument("--concurrency", nargs="+", type=int, metavar="N")
    parser.add_argument("--peers", nargs="*", choices=list(peers.PEERS), default=list(peers.PEERS),
                        help="default: all; with no name, none")
    parser.add_argument("--wide", nargs="*", choices=[case.name for case in CASES], metavar="NAME",
                        help="the other ways in and unusual inputs; with no name all, and the generator")
    parser.add_argument("--sharing", action="store_true", help="only coalesced and cached gets, gzip and start-up")
    parser.add_argument("--awaited", action="store_true", help="only the get that a C++ coroutine awaits")
    parser.add_argument("--vectors", action="store_true", help="only requests with 1,536 floats, beside JavaScript")
    parser.add_argument("--page", action="store_true",
                        help="run everything, and put the figures and the chart into docs/performance.md and the README")
    parser.add_argument("--pairs", type=int,
                        help="runs of dynaloop and of the floor: 5, or 3 of a wide workload; a peer gets one")
    parser.add_argument("--check", action="store_true", help="exit with 1 if a target is missed")
    parser.add_argument("--build", type=Path, default=peers.ROOT / "build/release", help="the CMake build folder")
    args = parser.parse_args()
    if args.page and not is_full_run(args):
        parser.error("--page runs everything, so it takes no choice of workloads")
    return args


def main() -> int:
    args = parse_arguments()
    programs = args.build.resolve() / "perf"
    fixtures.write(programs / "fixtures")
    results: dict[str, list[Json]] = {}
    if args.wide is None or args.page:
        with canned_server(programs, programs / "fixtures") as bench:
            if not (args.sharing or args.awaited or args.vectors):
                results["cells"] = run_cells(bench, programs, args)
            if is_full_run(args) or args.sharing:
                results["gets"] = sharing.run_gets(bench, programs, args.pairs or 3)
                results["compression"] = sharing.run_compression(programs, args.pairs or 3)
                results["startup"] = [sharing.run_startup(bench, programs)]
            if is_full_run(args) or args.awaited:
                results["awaited"] = awaited.run(bench, programs, args.pairs or 9)
            if (is_full_run(args) and "js" in args.peers) or args.vectors:
                results["vectors"] = vectors.run(programs, args.pairs or 3)
            if is_full_run(args):
                results["programs"] = run_programs(bench, programs)
    if args.wide is not None or args.page:
        cases = [case for case in CASES if not args.wide or case.name in args.wide]
        results["wide"] = [row for transport in args.transports or ["https"]
                           for row in wide.run_cases(cases, programs, transport, args.pairs or 3)]
        if not args.wide:
            results["generator"] = wide.run_generator(programs)
    (programs / "results.json").write_text(json.dumps(results, indent=1))
    if args.page:
        page.refresh(results)
    return int(args.check and not all(row["met"] for rows in results.values() for row in rows))


if __name__ == "__main__":
    sys.exit(main())
