"""Measures each case of wide_cases.py beside the floor for the same bytes, beside the typed get, put or page of that
size, and beside itself with a tenth of the input. Also times the generator."""

import gzip
import json
import os
import resource
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import fixtures
from fixtures import Json
from runner import Bench, Cell, Client, Figures, canned_server, verdict
from wide_cases import Case, Job, encode, typed_twin

TYPED_TARGET = 2.0
GROWTH_TARGET = 12.0  # for ten times the input
WARM_UP_S, ROUND_S = 0.08, 0.06
SMALLEST_GZIP_REPLY = 4096  # as the service has it
COLUMNS = "{:<21} {:<17} {:>9} {:>9} {:>7} {:>7} {:>9} {:>12}  {}"


@dataclass(frozen=True)
class Served:
    job: Job
    bench: Bench
    programs: Path

    def measure(self, transport: str, warm_up_s: float = WARM_UP_S, round_s: float = ROUND_S) -> Figures:
        variables = {name: str(value) for name, value in self.job.settings.items()} | {"BENCH_BY_OPERATION": "1"}
        client = Client("dynaloop", [str(self.programs / "wide/wide")], warm_up_s, round_s, variables)
        return self.bench.measure(client, Cell(self.job.way, transport, self.job.in_flight if round_s else 1))

    def floor_us(self, transport: str) -> float:
        floor = Client("floor", [str(self.programs / "floor")], WARM_UP_S, ROUND_S)
        connections = self.job.settings.get("BENCH_CONNECTIONS", 64)
        return sum(self.job.count(operation) * self.bench.measure(floor, Cell(operation, transport, connections)).cpu_us
                   for operation in self.job.replies)

    def request(self, operation: str) -> bytes:
        body = (self.bench.folder / f"{operation}.req").read_bytes().partition(b"\n")[2]
        return body if body.startswith(b"{") else gzip.decompress(body)

    def twins(self) -> list[Job]:
        return [typed_twin(operation, len(self.request(operation)), len(encode(reply, self.job)))
                for operation, reply in self.job.replies.items()]

    def check_written(self) -> None:
        """The driver checks what it reads; this checks the items in its first request."""
        for operation in self.job.replies.keys() & {"PutItem", "BatchWriteItem", "TransactWriteItems"}:
            request = json.loads(self.request(operation))
            puts = ([each["PutRequest"] for each in request.get("RequestItems", {}).get("Orders", [])]
                    or [each["Put"] for each in request.get("TransactItems", [])] or [request])
            if self.job.writes_items and [put["Item"] for put in puts] != self.job.items[:len(puts)]:
                raise RuntimeError(f"{self.job.way} did not write the fixture's items")


@contextmanager
def served(job: Job, programs: Path, name: str) -> Iterator[Served]:
    folder = programs / "fixtures/wide" / name
    folder.mkdir(parents=True, exist_ok=True)
    for file in ("cert.pem", "key.pem"):
        shutil.copy(programs / "fixtures" / file, folder)
    (folder / "items.json").write_bytes(b"".join(fixtures.dump(item) + b"\n" for item in job.items))
    (folder / "routes.txt").write_text("".join(f"{operation} {operation} *\n" for operation in job.replies))
    for operation, reply in job.replies.items():
        body = encode(reply, job)
        zipped = "BENCH_COMPRESS" in job.settings and len(body) > SMALLEST_GZIP_REPLY
        (folder / f"{operation}.json").write_bytes(gzip.compress(body, 6) if zipped else body)
    with canned_server(programs, folder) as bench:
        ready = Served(job, bench, programs)
        ready.measure("memory", 0, 0)  # saves its requests for the floor
        ready.check_written()
        yield ready


def measure_case(case: Case, programs: Path, transport: str, pairs: int) -> Json:
    with ExitStack() as servers:
        whole = servers.enter_context(served(case.job(case.size), programs, case.name))
        twins = [servers.enter_context(served(job, programs, f"{case.name}-twin{position}"))
                 for position, job in enumerate(whole.twins())]
        tenth = servers.enter_context(served(case.job(case.size // 10), programs, f"{case.name}-tenth")) \
            if case.size else None
        runs, floors, typed, growths = [], [], [], []
        for _ in range(pairs):
            run = whole.measure(transport)
            runs.append(run)
            typed.append(run.cpu_us / sum(whole.job.count(operation) * twin.measure(transport).cpu_us
                                          for operation, twin in zip(whole.job.replies, twins)))
            if transport != "memory":
                floors.append(run.cpu_us / whole.floor_us(transport))
            if tenth:  # Where the input is the number of calls, their sum counts.
                growths.append(run.cpu_us * whole.job.in_flight / tenth.measure(transport).cpu_us / tenth.job.in_flight)
    return {"name": case.name, "input": f"{case.size:,} {case.unit}" if case.size else "",
            "cpu_us": median(run.cpu_us for run in runs), "floor": median(floors) if floors else None,
            "typed": median(typed), "growth": median(growths) if growths else None,
            "allocations": median(run.allocations or 0 for run in runs), "rss_mb": max(run.rss_mb for run in runs)}


def ratio(value: float | None) -> str:
    return f"{value:.2f}" if value else "-"


def run_cases(cases: list[Case], programs: Path, transport: str, pairs: int) -> list[Json]:
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 4096), most_files))
    print("\n" + COLUMNS.format("workload", "input", "CPU us", "x floor", "x typed", "x tenth", "RSS MB",
                                "allocs/call", "target"))
    rows = []
    for case in cases:
        row = measure_case(case, programs, transport, pairs)
        checks = [(f"{TYPED_TARGET:g}x", row["typed"] <= TYPED_TARGET)]
        if row["growth"]:
            checks.append((f"{GROWTH_TARGET:g}x", row["growth"] <= GROWTH_TARGET))
        print(COLUMNS.format(row["name"], row["input"], f"{row['cpu_us']:.2f}", ratio(row["floor"]),
                             ratio(row["typed"]), ratio(row["growth"]), f"{row['rss_mb']:.0f}",
                             f"{row['allocations']:.2g}", ", ".join(verdict(*check) for check in checks)), flush=True)
        rows.append(row | {"met": all(met for _, met in checks)})
    return rows


def cpu_seconds(*command: str | Path) -> float:
    """The least of three runs."""
    def once() -> float:
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        subprocess.run(command, check=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return min(once() for _ in range(3))


def schema_of(entities: int) -> str:
    """bench.yaml with copies of its Order in place of its entities."""
    shared, _, rest = (Path(__file__).parent / "bench.yaml").read_text().partition("entities:\n")
    entity = rest.partition("\n\n")[0].replace("OrderStatus", "\0")
    copies = [entity.replace("Order", f"Kind{i}").replace("\0", "OrderStatus") for i in range(entities)]
    return shared + "entities:\n" + "\n".join(copies) + "\n"


def run_generator(programs: Path) -> list[Json]:
    folder = programs / "fixtures/generated"
    folder.mkdir(exist_ok=True)
    compile_c = [os.environ.get("CC", "cc"), "-O2", "-c", f"-I{Path(__file__).resolve().parent.parent}/include",
                 "-o", folder / "out.o"]
    rows: list[Json] = []
    print()
    for entities in (1, 10, 100):
        (folder / "many.yaml").write_text(schema_of(entities))
        (folder / "user.c").write_text('#include "many.h"\n')
        row = {"entities": entities,
               "generate_s": cpu_seconds(programs.parent / "dynaloop-gen", folder / "many.yaml", "-o", folder),
               "header_mb": (folder / "many.h").stat().st_size / 1e6,
               "source_s": cpu_seconds(*compile_c, folder / "many.c"),
               "include_s": cpu_seconds(*compile_c, folder / "user.c")}
        met = not rows or all(row[key] <= GROWTH_TARGET * rows[-1][key] for key in row)
        print("entities: {entities:>3}, generated in {generate_s:.3f} s, compiled in {source_s:.2f} s; including the "
              "header of {header_mb:.1f} MB takes {include_s:.2f} s".format(**row),
              f"({verdict(f'{GROWTH_TARGET:g}x', met)})" if rows else "", flush=True)
        rows.append(row | {"met": met})
    return rows
