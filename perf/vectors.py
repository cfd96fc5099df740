"""CPU a call for requests that carry 1,536 floats, beside the AWS SDK for JavaScript sending the same."""

import random
import struct
from pathlib import Path
from statistics import median

import fixtures
import peers
from fixtures import Json
from runner import Cell, Client, verdict
from sharing import served

DIMENSIONS, TARGET = 1536, 0.25


def shortest(number: float) -> str:
    """The fewest digits that give the same float, so that JavaScript's doubles are sent with the same ones."""
    single = struct.pack("f", number)
    texts = (f"{struct.unpack('f', single)[0]:.{digits}g}" for digits in range(1, 10))
    return next(text for text in texts if struct.pack("f", float(text)) == single)


def files() -> dict[str, bytes]:
    """A vector of about unit length, as models give. The server answers only a request that ends with its last float."""
    rng = random.Random(4)
    numbers = [shortest(rng.gauss(0, DIMENSIONS ** -0.5)) for _ in range(DIMENSIONS)]
    ending = f'{{"N":"{numbers[-1]}"}}]'
    found = [{"Item": {"Id": {"S": f"note-{i}"}}, "Score": 0.1 + i / 97} for i in range(10)]
    return {"vector.json": f"[{','.join(numbers)}]".encode(), "found.json": fixtures.dump({"SearchResults": found}),
            "done.json": b"{}", "routes.txt": f"found SearchVectors {ending}\ndone PutItem {ending}\n".encode()}


def run(programs: Path, pairs: int) -> list[Json]:
    ours = Client("dynaloop", [str(programs / "vectors/vectors")])
    peers.FOLDER.mkdir(parents=True, exist_ok=True)
    theirs = Client("JavaScript", peers.javascript(), warm_up_s=3, round_s=0.4)
    print(f"\nRequests with {DIMENSIONS:,} floats\nworkload   CPU us  JavaScript us  ratio  allocs/call  target")
    rows: list[Json] = []
    with served(programs, "vectors", files()) as bench:
        for workload in ("search", "put"):
            runs = [(bench.measure(ours, Cell(workload, "https", 64)),
                     bench.measure(theirs, Cell(f"vector-{workload}", "https", 64))) for _ in range(pairs)]
            ratio = median(own.cpu_us / peer.cpu_us for own, peer in runs)
            row = {"workload": workload, "cpu_us": median(own.cpu_us for own, _ in runs), "ratio": ratio,
                   "javascript_us": median(peer.cpu_us for _, peer in runs), "met": ratio <= TARGET,
                   "allocations": max(own.allocations or 0 for own, _ in runs)}
            print("{workload:<8} {cpu_us:>8.1f} {javascript_us:>14.1f} {ratio:>6.3f} {allocations:>12.2g} ".format(**row),
                  verdict(f"{TARGET}x", ratio <= TARGET), flush=True)
            rows.append(row)
    return rows
