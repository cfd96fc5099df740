"""What sending less saves: gets that are coalesced or cached, beside plain ones and the floor; and gzip. Also times
the first call of a process."""

import gzip
import random
import shutil
import ssl
from array import array
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

import fixtures
from fixtures import Json
from runner import Bench, Cell, Client, canned_server, verdict

KEYS, FIRST_NUMBER, DRAWS, ZIPF_SKEW = 10_000, 100_000, 1 << 16, 0.99
IN_FLIGHT = 256
# The variables of each way to get, and its target as a share of the floor.
WAYS: dict[str, tuple[dict[str, str], float | None]] = {
    "plain": ({}, None), "coalesced": ({"BENCH_COALESCE": "1"}, 0.35), "cached": ({"BENCH_CACHE_MB": "64"}, 0.04)}
COALESCED_CONNECTIONS = IN_FLIGHT // 16
START_MS, HELD_MS = 13.0, 3.0


def draw(spread: str) -> list[int]:
    """Uniform keys come in one shuffled order again and again, so that those in flight are distinct."""
    rng = random.Random(2)
    numbers = rng.sample(range(FIRST_NUMBER, FIRST_NUMBER + KEYS), KEYS)
    if spread == "uniform":
        return [numbers[i % KEYS] for i in range(DRAWS)]
    return rng.choices(numbers, [rank ** -ZIPF_SKEW for rank in range(1, KEYS + 1)], k=DRAWS)


@contextmanager
def served(programs: Path, name: str, files: dict[str, bytes]) -> Iterator[Bench]:
    folder = programs / "fixtures" / name
    folder.mkdir(exist_ok=True)
    for file in ("cert.pem", "key.pem"):
        shutil.copy(programs / "fixtures" / file, folder)
    for file, content in files.items():
        (folder / file).write_bytes(content)
    with canned_server(programs, folder) as bench:
        yield bench


def run_gets(floor_bench: Bench, programs: Path, pairs: int) -> list[Json]:
    rng = random.Random(3)
    items = b"".join(fixtures.dump(fixtures.order(rng, FIRST_NUMBER + i)) + b"\n" for i in range(KEYS))
    floor = Client("floor", [str(programs / "floor")])
    print(f"\nGets of {KEYS:,} keys, {IN_FLIGHT} in flight\nway        keys     from         CPU us  floor us  x floor  connections  target")
    rows: list[Json] = []
    with served(programs, "sharing", {"items.jsonl": items, "routes.txt": b""}) as bench:
        for way, (variables, target) in WAYS.items():
            for spread in ("uniform", "zipf"):
                (bench.folder / "numbers.bin").write_bytes(array("i", draw(spread)).tobytes())
                for caller in ("callbacks", "futures"):
                    client = Client("dynaloop", [str(programs / "sharing")], 0.5, variables=variables)
                    runs = [(bench.measure(client, Cell(caller, "https", IN_FLIGHT)),
                             floor_bench.measure(floor, Cell("get", "https", 64)).cpu_us) for _ in range(pairs)]
                    cpu_us, ratio = median(run.cpu_us for run, _ in runs), median(run.cpu_us / us for run, us in runs)
                    connections = max(run.connections for run, _ in runs)
                    checks = [(f"{target}x", ratio <= target)] if target else []
                    if way == "coalesced":
                        checks.append((f"{COALESCED_CONNECTIONS} connections", connections <= COALESCED_CONNECTIONS))
                    print(f"{way:<10} {spread:<8} {caller:<10} {cpu_us:>8.2f} {median(us for _, us in runs):>9.2f} "
                          f"{ratio:>8.3f} {connections:>12} ",
                          ", ".join(verdict(*check) for check in checks), flush=True)
                    rows.append({"way": way, "keys": spread, "caller": caller, "cpu_us": cpu_us, "ratio": ratio,
                                 "connections": connections, "met": all(met for _, met in checks)})
    return rows


def run_compression(programs: Path, pairs: int) -> list[Json]:
    page = (programs / "fixtures/q100.json").read_bytes()
    print("\nworkload   compress    CPU us  bytes a call")
    rows: list[Json] = []
    for compress in (False, True):
        files = {"page.json": gzip.compress(page, 6) if compress else page, "done.json": b'{"UnprocessedItems":{}}',
                 "routes.txt": b"page Query *\ndone BatchWriteItem *\n"}
        client = Client("dynaloop", [str(programs / "sharing")], variables={"BENCH_COMPRESS": str(int(compress))})
        with served(programs, "compression", files) as bench:
            for workload in ("q100", "batch-put"):
                runs = [bench.measure(client, Cell(workload, "https", 64)) for _ in range(pairs)]
                row = {"workload": workload, "compress": compress, "cpu_us": median(run.cpu_us for run in runs),
                       "bytes": median(run.wire_bytes for run in runs), "met": True}
                print("{workload:<10} {compress!s:<8} {cpu_us:>9.1f} {bytes:>13,.0f}".format(**row), flush=True)
                rows.append(row)
    return rows


def run_startup(bench: Bench, programs: Path) -> Json:
    roots = bench.folder / "roots.pem"
    roots.write_bytes(Path(ssl.get_default_verify_paths().openssl_cafile).read_bytes()
                      + (bench.folder / "cert.pem").read_bytes())
    runs = [bench.output([str(programs / "startup"), bench.urls["https"]], {"SSL_CERT_FILE": str(roots)}).split()
            for _ in range(21)]
    total_ms, held_ms = (median(float(run[i]) for run in runs) for i in range(2))
    print(f"\nfirst call: {total_ms:.1f} ms ({verdict(f'{START_MS:g} ms', total_ms <= START_MS)}), the loop held for at "
          f"most {held_ms:.1f} ms ({verdict(f'{HELD_MS:g} ms', held_ms <= HELD_MS)})", flush=True)
    return {"total_ms": total_ms, "held_ms": held_ms, "met": total_ms <= START_MS and held_ms <= HELD_MS}
