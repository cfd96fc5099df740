"""Repeats the faults of the benchmark against one dynaloop client, and watches its memory and descriptors."""

import re
from collections import Counter
from pathlib import Path

from weather.drivers import Driver, Load, Run
from weather.events import refuse_for_a_second
from weather.proxy import LATENCY_S

ROUND_S = 150
RATE = 200


async def play_round(run: Run, start_s: float) -> None:
    proxy = run.proxy
    await run.at(start_s + 2)
    proxy.silences = True
    await run.at(start_s + 7)
    proxy.silences = False
    await run.at(start_s + 12)
    proxy.silence_all()
    await run.at(start_s + 17)
    proxy.latency_s = 2
    await run.at(start_s + 22)
    proxy.latency_s = LATENCY_S
    await run.at(start_s + 45)
    proxy.reset_all()
    await run.at(start_s + 47)
    await refuse_for_a_second(run)
    await run.stand_still(3.2)
    run.source.down = True
    await run.at(start_s + 70)
    run.source.down = False
    proxy.refuse()  # for longer than the default deadline
    await run.at(start_s + 125)
    await proxy.listen()
    await run.at(start_s + ROUND_S - 1)


def is_flat(samples: list[int], slack: int) -> bool:
    half = len(samples) // 2
    return max(samples[half:]) <= max(samples[:half]) * 1.1 + slack


async def soak(driver: Driver, minutes: int) -> bool:
    rounds = max(minutes * 60 // ROUND_S, 2)
    memory: list[int] = []
    descriptors: list[int] = []
    outcomes: Counter[str] = Counter()
    async with driver.start(Load("mixed", RATE, rounds * ROUND_S, keys_last_s=10)) as run:
        run.proxy.slow_share = 0.01
        process = Path("/proc") / str(run.process.pid)
        print("minute  RSS, KB  descriptors")
        for number in range(rounds):
            await play_round(run, number * ROUND_S)
            memory.append(int(re.findall(r"VmRSS:\s*(\d+)", (process / "status").read_text())[0]))
            descriptors.append(len(list((process / "fd").iterdir())))
            print(f"{(number + 1) * ROUND_S / 60:6.1f} {memory[-1]:8} {descriptors[-1]:12}", flush=True)
        await run.end(run.load.seconds + 60)
        outcomes.update(f"{call.kind} {call.outcome}" for call in run.calls)
    for outcome, count in sorted(outcomes.items()):
        print(f"{count:9,} {outcome}")
    flat = is_flat(memory, 0) and is_flat(descriptors, 8)
    print(f"{run.hung} calls hung; memory and descriptors are {'flat' if flat else 'NOT FLAT'}")
    return flat and not run.hung
