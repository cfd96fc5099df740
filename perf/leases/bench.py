"""Failover times with default options, and the records a second of a stream group.

usage: bench.py FAKE WORKER failover|throughput [RUNS]
"""
import random
import signal
import statistics
import sys
import time

from cluster import Cluster, now_ms

SHARDS = 8


def is_even(cluster: Cluster, count: int) -> bool:
    held = [cluster.holds.get(number, 0) for number in range(count)]
    return sum(held) == SHARDS and max(held) - min(held) <= 1


def group_failover(programs: list[str], how: signal.Signals) -> tuple[int, int]:
    """The time until the last of a worker's shards delivers a record elsewhere, and the repeats."""
    with Cluster(*programs, "--shards", str(SHARDS)) as cluster:
        for _ in range(2):
            cluster.start(0, "print")
        cluster.wait(lambda: is_even(cluster, 2), writing=True)
        until_ms = now_ms() + random.randrange(1000, 3000)
        cluster.wait(lambda: now_ms() > until_ms, writing=True)
        sent_ms = cluster.send(1, how)
        first: dict[str, int] = {}

        def all_flow() -> bool:
            for line in cluster.said("record"):
                if line.worker == 0 and line.ms > sent_ms:
                    first.setdefault(line.words[2], line.ms)
            return len(first) == SHARDS

        cluster.wait(all_flow, writing=True)
        return max(first.values()) - sent_ms, cluster.repeats_once_complete()


def leader_failover(programs: list[str], how: signal.Signals) -> tuple[int, int]:
    with Cluster(*programs) as cluster:
        cluster.start(0, "lead")
        cluster.wait(lambda: cluster.said("elected"))
        time.sleep(random.uniform(0, 3.3))
        cluster.start(0, "lead")
        time.sleep(random.uniform(0, 3.3))
        sent_ms = cluster.send(0, how)
        cluster.wait(lambda: len(cluster.said("elected")) == 2)
        return cluster.said("elected")[1].ms - sent_ms, 0


def throughput(programs: list[str], workers: int, wait_us: int, records: int) -> float:
    """The workers divide an empty stream, pause while it is filled, and are then timed to its end."""
    with Cluster(*programs, "--shards", str(SHARDS)) as cluster:
        for _ in range(workers):
            cluster.start(0, "count", str(wait_us))
        cluster.wait(lambda: is_even(cluster, workers))
        cluster.write(records // 25)

        def counted() -> int:
            return sum(int(line.words[0]) for line in cluster.said("count"))

        left = records - counted()
        began_ms = min(cluster.send(number, signal.SIGUSR1) for number in range(workers))
        cluster.wait(lambda: counted() >= records)
        assert counted() == records
        return left * 1000 / (cluster.said("count")[-1].ms - began_ms)


def main() -> None:
    programs, what = sys.argv[1:3], sys.argv[3]
    runs = range(int(sys.argv[4]) if len(sys.argv) > 4 else 5)
    if what == "failover":
        for measure in (group_failover, leader_failover):
            for how in (signal.SIGKILL, signal.SIGSTOP, signal.SIGTERM):
                times, repeats = zip(*(measure(programs, how) for _ in runs))
                print(f"{measure.__name__} {how.name}: median {statistics.median(times)} ms, worst {max(times)} ms, "
                      f"{sum(repeats)} repeats", flush=True)
        return
    for wait_us, records in ((0, 200000), (100, 40000)):
        for workers in (1, 2, 4):
            rate = statistics.median(throughput(programs, workers, wait_us, records) for _ in runs)
            print(f"{workers} workers, {wait_us} us a record: {rate:,.0f} records a second", flush=True)


if __name__ == "__main__":
    main()
