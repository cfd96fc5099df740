"""Plays each event of weather/events.py for dynaloop and the AWS SDKs, and prints the table of docs/performance.md.
Fails if dynaloop misses a target."""

import argparse
import asyncio
import re
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import fixtures
import peers
from weather.drivers import Driver
from weather.events import EVENTS, Event, Outcome
from weather.soak import soak

PROGRAMS = peers.ROOT / "build/release/perf"
PEERS = {"go": lambda: peers.go("weather"), "js": lambda: peers.javascript("weather")}


async def play(event: Event, driver: Driver) -> Outcome:
    async with driver.start(event.load) as run:
        return await event.play(run)


def write_page(lines: list[str]) -> None:
    path = peers.ROOT / "docs/performance.md"
    path.write_text(re.sub(r"(?s)(<!-- bad-weather -->\n).*?(<!-- /bad-weather -->)",
                           lambda marks: marks[1] + "".join(f"{line}\n" for line in lines) + marks[2], path.read_text()))


async def play_all(events: list[Event], drivers: dict[str, Driver], to_page: bool) -> bool:
    lines = [f"| Event | {' | '.join(drivers)} |", "|" + "---|" * (1 + len(drivers))]
    print(*lines, sep="\n", flush=True)
    all_met = True
    for event in events:
        plays = [play(event, driver) for driver in drivers.values()]
        outcomes = await asyncio.gather(*plays) if event.mostly_waits else [await each for each in plays]
        cells = [words for words, _ in outcomes]
        met = outcomes[0][1]
        all_met &= met
        lines.append(f"| {event.title} | {' | '.join(cells)} |")
        print(lines[-1], f"target {'met' if met else 'MISSED'}: {event.target}", flush=True)
    if to_page:
        write_page(lines)
    return all_met


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bench-weather", description=__doc__)
    parser.add_argument("--events", nargs="+", choices=EVENTS, default=list(EVENTS))
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS), help="without names: dynaloop alone")
    parser.add_argument("--soak", type=int, metavar="MINUTES", help="repeat the faults, and watch memory and descriptors")
    parser.add_argument("--page", action="store_true", help="also put the table into docs/performance.md")
    arguments = parser.parse_args()
    if arguments.page and (arguments.soak or arguments.events != list(EVENTS) or arguments.peers != list(PEERS)):
        parser.error("--page writes the whole table, so it takes no other option")
    commands = {"dynaloop": [str(PROGRAMS / "weather_driver")]}
    if not arguments.soak:
        commands |= {peers.PEERS[name][0]: PEERS[name]() for name in arguments.peers}
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))  # the SDK for Go does not bound its pool

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        fixtures.write(folder)
        # With RSA, the proxy's one thread would take a second over a pool's handshakes, which a fleet does not.
        fixtures.write_certificate(folder, ("ec", "-pkeyopt", "ec_paramgen_curve:P-256"))
        lifetime_s = 3600 + 60 * (arguments.soak or 0)
        with subprocess.Popen([PROGRAMS / "canned", folder, str(lifetime_s)], stdout=subprocess.PIPE) as server:
            try:
                assert server.stdout
                port = int(server.stdout.readline().split()[0])
                drivers = {title: Driver(command, folder, port, warns=title != "dynaloop")
                           for title, command in commands.items()}
                work = (soak(drivers["dynaloop"], arguments.soak) if arguments.soak
                        else play_all([EVENTS[name] for name in arguments.events], drivers, arguments.page))
                return 0 if asyncio.run(work) else 1
            finally:
                server.terminate()


if __name__ == "__main__":
    sys.exit(main())
