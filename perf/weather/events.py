"""The events of the bad-weather benchmark: the load, what goes wrong and when, and what counts as meeting the target."""

import asyncio
import math
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from weather.drivers import Load, Run
from weather.proxy import LATENCY_S

ONSET_S = 2  # of calm before an event, in which a client warms up
GRACE_S = 5  # after the last call is due; one that has not ended by then counts as hung
NORMAL_MS = 50

Outcome = tuple[str, bool]  # in words, and whether it meets the target


@dataclass(frozen=True)
class Event:
    title: str
    target: str
    load: Load
    play: Callable[[Run], Awaitable[Outcome]]
    mostly_waits: bool = False  # so that all clients can play it at once


async def finish(run: Run) -> None:
    await run.end(run.load.seconds + GRACE_S)


def percentile(run: Run, share: float, from_s: float) -> float:
    """Of the steady calls that were due from then on. One that failed or hung counts as endless."""
    latencies = sorted(call.latency_ms for call in run.calls if call.due_s >= from_s and call.outcome == "ok")
    rank = math.ceil(share * run.load.rate * (run.load.seconds - from_s)) - 1
    return latencies[rank] if rank < len(latencies) else math.inf


def duration(ms: float) -> str:
    return "endless" if ms == math.inf else f"{ms:.0f} ms" if ms < 1000 else f"{ms / 1000:.1f} s"


def losses(run: Run) -> str:
    parts = [f"{count:,} {verb}" for count, verb in ((len(run.failed), "fail"), (run.hung, "hang")) if count]
    return ", ".join(parts) or "none fails"


def is_whole(run: Run) -> bool:
    return not run.failed and not run.hung


async def slow_tail(run: Run) -> Outcome:
    run.proxy.slow_share = 0.01
    await finish(run)
    tail, extra = percentile(run, 0.999, ONSET_S), run.proxy.requests / run.load.calls - 1
    return f"p99.9 {duration(tail)}, {extra:.1%} more requests", is_whole(run) and tail < 50 and extra <= 0.05


async def silence(run: Run) -> Outcome:
    await run.at(ONSET_S)
    run.proxy.silences = True
    await run.at(ONSET_S + 5)
    run.proxy.silences = False
    await finish(run)
    after = percentile(run, 0.99, ONSET_S + 5 + 2)
    return f"{losses(run)}; then p99 {duration(after)}", is_whole(run) and after < NORMAL_MS


async def dead_pool(run: Run) -> Outcome:
    await run.at(ONSET_S)
    run.proxy.silence_all()
    await finish(run)
    slowest = percentile(run, 1, ONSET_S - 0.1)
    return f"{losses(run)}; slowest {duration(slowest)}", is_whole(run) and slowest < 2000


async def reset(run: Run) -> Outcome:
    await run.at(ONSET_S)
    run.proxy.latency_s = 1
    await run.at(ONSET_S + 100 / run.load.rate)
    run.proxy.latency_s = LATENCY_S
    run.proxy.reset_all()
    await finish(run)
    return losses(run), is_whole(run)


async def refuse_for_a_second(run: Run) -> None:
    run.proxy.refuse()
    await asyncio.sleep(1)
    await run.proxy.listen()


async def refusal(run: Run) -> Outcome:
    await run.at(ONSET_S)
    await refuse_for_a_second(run)
    await finish(run)
    unknown = sum(call.outcome == "DYNA_E_OUTCOME_UNKNOWN" for call in run.calls)
    if unknown and unknown == len(run.failed) and not run.hung:
        return f"no unsent call fails; {unknown} sent, outcome unknown", True
    return losses(run), is_whole(run)


def written(run: Run) -> str:
    ending = "finishes" if is_whole(run) else "hangs" if run.hung else "gives up"
    return ending if is_whole(run) else f"{ending} with {run.proxy.items_written:,} of {run.load.burst:,} done"


async def refusal_of_writer(run: Run) -> Outcome:
    while run.proxy.requests < 20 and run.process.returncode is None:
        await asyncio.sleep(0.001)
    await refuse_for_a_second(run)
    await run.end(20)
    return written(run), is_whole(run) and run.proxy.items_written >= run.load.burst


async def stall(run: Run) -> Outcome:
    accepted = asyncio.Event()
    run.proxy.on_accept = accepted.set
    await accepted.wait()
    await run.stand_still(3.2)
    await run.end(15)
    return losses(run), is_whole(run)


async def slow_service(run: Run) -> Outcome:
    await run.at(ONSET_S)
    run.proxy.latency_s = 2
    await run.at(ONSET_S + 5)
    run.proxy.latency_s = LATENCY_S
    await finish(run)
    extra = max(run.proxy.requests - run.load.calls, 0) / (5 * run.load.rate)
    return f"{losses(run)}; {extra:.1%} more requests", is_whole(run) and extra <= 0.1


async def gone(run: Run) -> Outcome:
    await run.at(ONSET_S)
    run.proxy.refuse()
    await run.end(run.load.seconds + 60)
    slowest = max((call.latency_ms for call in run.failed), default=0)
    causes = {call.outcome for call in run.failed}
    if run.hung:
        return f"{run.hung:,} have not ended after a minute", False
    return f"all end within {duration(slowest)}", slowest < 60000 and causes - {"DYNA_E_BUSY"} == {"DYNA_E_NETWORK"}


async def small_table(run: Run) -> Outcome:
    run.proxy.writes_a_second = 10
    await run.end(60)
    if not is_whole(run):
        return written(run), False
    rate = run.load.burst / run.calls[0].latency_ms * 1000
    return f"finishes, at {rate:.1f} a second", rate >= 8 and run.proxy.items_written >= run.load.burst


async def no_credentials(run: Run) -> Outcome:
    await run.at(1)
    run.source.down = True
    await finish(run)
    return losses(run), is_whole(run)


EVENTS = {
    "tail": Event("1 % of replies take a second", "p99.9 under 50 ms, at most 5 % more requests", Load(seconds=12),
                  slow_tail),
    "silence": Event("For 5 s every connection that is used goes silent for good",
                     "no read fails; latency is normal 2 s after it ends", Load(seconds=11), silence),
    "dead": Event("All pooled connections are dead; new ones work", "no read fails or takes 2 s",
                  Load(seconds=4, burst=200, burst_at_s=0.5), dead_pool),
    "reset": Event("All connections are reset, 100 reads in flight", "none fails", Load(seconds=4), reset),
    "refused": Event("The server refuses connections for 1 s", "no unsent call fails", Load("mixed", seconds=4), refusal),
    "writer": Event("The same during a bulk write", "it finishes", Load("writer", burst=10000), refusal_of_writer),
    "stall": Event("The process stands still for 3.2 s during handshakes", "none fails",
                   Load(rate=0, burst=1000, burst_at_s=0.2), stall),
    "slow": Event("Every reply takes 2 s, for 5 s", "no errors, at most 10 % more requests", Load(seconds=9),
                  slow_service),
    "gone": Event("The server is gone for good, and the queue is full", "every call ends within a minute, with the cause",
                  Load(seconds=3, burst=16500, burst_at_s=2.5), gone, mostly_waits=True),
    "throttled": Event("The table takes 10 writes a second", "a batch of 400 finishes, at 8 a second or more",
                       Load("batch", burst=400), small_table, mostly_waits=True),
    "credentials": Event("The source of credentials is down when they expire", "calls go on",
                         Load(seconds=7, keys_last_s=4), no_credentials),
}
