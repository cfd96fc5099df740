"""Real processes on dynaloop-fake under SIGKILL, SIGSTOP and SIGTERM. It checks what happens, never how soon."""
import sys
from pathlib import Path
from signal import SIGCONT, SIGKILL, SIGSTOP, SIGTERM

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "perf" / "leases"))
from cluster import Cluster, now_ms  # noqa: E402

PROGRAMS = sys.argv[1:3]
LEASE_MS = 1000


def test_group():
    with Cluster(*PROGRAMS, "--shards", "4", "--split-every", "400") as cluster:
        def until_delivering(worker):
            since_ms = now_ms()
            cluster.wait(lambda: any(line.worker == worker and line.ms > since_ms for line in cluster.said("record")),
                         writing=True)

        killed, stopped, drained = (cluster.start(LEASE_MS, "print") for _ in range(3))
        until_delivering(killed)
        cluster.send(killed, SIGKILL)
        until_delivering(stopped)
        cluster.send(stopped, SIGSTOP)
        cluster.write(20)
        cluster.repeats_once_complete()  # which takes every shard of the other two
        cluster.send(stopped, SIGCONT)
        until_delivering(stopped)
        cluster.send(drained, SIGTERM)
        cluster.write(20)
        cluster.repeats_once_complete()
        assert cluster.workers[drained].wait(60) == 0
        assert len({line.words[2] for line in cluster.said("record")}) > 4


def test_election():
    with Cluster(*PROGRAMS) as cluster:
        def next_writer(after):
            cluster.wait(lambda: any(int(line.words[0]) > after for line in cluster.said("wrote")))
            line = max(cluster.said("wrote"), key=lambda line: int(line.words[0]))
            return line.worker, int(line.words[0])

        for _ in range(3):
            cluster.start(LEASE_MS, "lead")
        stopped, fence = next_writer(0)
        cluster.send(stopped, SIGSTOP)
        leader, fence = next_writer(fence)
        cluster.send(stopped, SIGCONT)
        cluster.wait(lambda: any(line.worker == stopped and line.words == ["expired"] for line in cluster.said("deposed")))
        for how in (SIGKILL, SIGTERM):
            cluster.send(leader, how)
            leader, fence = next_writer(fence)
        fences = [int(line.words[0]) for line in cluster.said("elected")]
        assert fences == sorted(set(fences)) and len(fences) >= 4, fences
        assert not cluster.said("overtaken")


test_group()
test_election()
