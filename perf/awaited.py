"""What co_await adds to a get: the same program with a coroutine and with a C callback, in alternating runs."""

from pathlib import Path
from statistics import median

from fixtures import Json
from runner import Bench, Cell, Client, verdict

TARGET = 1.05
CELLS = [Cell("get", "https", 64), Cell("get", "https", 1), Cell("get", "memory", 1)]


def run(bench: Bench, programs: Path, pairs: int) -> list[Json]:
    in_c, awaited = (Client("dynaloop", [str(programs / "awaited")], 0.1, 0.1, {"BENCH_AWAIT": flag}) for flag in "01")
    print("\nA get that a C++ coroutine awaits\ntransport  in flight  C, CPU us  awaited  ratio  allocs/call  target")
    rows: list[Json] = []
    for cell in CELLS:
        runs = [(bench.measure(in_c, cell).cpu_us, bench.measure(awaited, cell)) for _ in range(pairs)]
        c_us, awaited_us = median(us for us, _ in runs), median(figures.cpu_us for _, figures in runs)
        ratio = median(figures.cpu_us / us for us, figures in runs)
        allocations = max(figures.allocations or 0 for _, figures in runs)
        print(f"{cell.transport:<10} {cell.in_flight:>9} {c_us:>10.2f} {awaited_us:>8.2f} {ratio:>6.3f} {allocations:>12.2g}  "
              + verdict(f"{TARGET}x", ratio <= TARGET), flush=True)
        rows.append({"transport": cell.transport, "in_flight": cell.in_flight, "c_us": c_us, "cpu_us": awaited_us,
                     "ratio": ratio, "met": ratio <= TARGET})
    return rows
