"""Starts the canned server on one core and drivers on another, and reads what they print (see meter.h)."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median


@dataclass(frozen=True)
class Client:
    title: str
    command: list[str]
    warm_up_s: float = 0.2
    round_s: float = 0.25
    variables: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Cell:
    workload: str
    transport: str
    in_flight: int


@dataclass(frozen=True)
class Figures:
    cpu_us: float
    rss_mb: float
    allocations: float | None  # a call, of the library, after the warm-up
    connections: int = 0
    wire_bytes: float = 0  # a call, both ways


def pinned(command: list[str], core: int) -> list[str]:
    return ["taskset", "-c", str(sorted(os.sched_getaffinity(0))[core]), *command]


def verdict(target: str, met: bool) -> str:
    return f"{target} {'met' if met else 'MISSED'}"


@dataclass(frozen=True)
class Bench:
    """A folder of fixtures, and the server that answers from it."""

    folder: Path
    urls: dict[str, str]

    def run(self, command: list[str], variables: dict[str, str] | None = None) -> subprocess.CompletedProcess[str]:
        environment = {"PATH": os.environ["PATH"], "HOME": str(self.folder), "AWS_EC2_METADATA_DISABLED": "true",
                       "AWS_CONFIG_FILE": os.devnull, "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
                       **{name: value for name, value in os.environ.items() if name.startswith("BENCH_")},
                       **(variables or {})}
        return subprocess.run(command, env=environment, cwd=self.folder, stdout=subprocess.PIPE, text=True,
                              timeout=600, check=False)

    def output(self, command: list[str], variables: dict[str, str] | None = None) -> str:
        run = self.run(pinned(command, 0), variables)
        run.check_returncode()
        return run.stdout

    def measure(self, client: Client, cell: Cell) -> Figures:
        arguments = (self.urls[cell.transport], cell.workload, cell.in_flight, client.warm_up_s, client.round_s, 3)
        lines = self.output(client.command + [str(argument) for argument in arguments], client.variables).splitlines()
        rounds = [[int(number) for number in line.split()] for line in lines[1:]]
        cpu_us, rss_mb = median((user + system) / calls for calls, user, system, *_ in rounds), rounds[-1][4] / 1024
        if len(rounds[0]) == 5:
            return Figures(cpu_us, rss_mb, None)
        sums = [sum(column) for column in zip(*rounds)]
        return Figures(cpu_us, rss_mb, sums[5] / sums[0], rounds[-1][6], sums[7] / sums[0])


@contextmanager
def canned_server(programs: Path, folder: Path) -> Iterator[Bench]:
    command = pinned([str(programs / "canned"), str(folder), "7200"], -1)
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            plain, tls = server.stdout.readline().split()
            yield Bench(folder,
                        {"http": f"http://127.0.0.1:{plain}", "https": f"https://127.0.0.1:{tls}", "memory": "memory"})
        finally:
            server.terminate()
