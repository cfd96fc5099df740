"""A dynaloop-fake and lease_worker processes on it. It signals only the processes that it has started."""
from __future__ import annotations

import http.client
import json
import signal
import subprocess
import threading
import time
from collections import Counter
from typing import Callable, NamedTuple

ITEMS = 500


class Line(NamedTuple):
    ms: int
    worker: int
    kind: str
    words: list[str]


def now_ms() -> int:
    return int(time.monotonic() * 1000)


class Cluster:
    def __init__(self, fake: str, worker: str, *fake_options: str) -> None:
        self.program = worker
        self.workers: list[subprocess.Popen[str]] = []
        self.readers: list[threading.Thread] = []
        self.lines: list[Line] = []
        self.holds: dict[int, int] = {}
        self.written: Counter[str] = Counter()
        self.writes = 0
        self.fake = subprocess.Popen([fake, "--port", "0", "--table", "Leases", "--table", "Counts", *fake_options],
                                     stdout=subprocess.PIPE, text=True)
        assert self.fake.stdout
        self.url = self.fake.stdout.readline().strip()
        self.connection = http.client.HTTPConnection(self.url.removeprefix("http://"), timeout=60)

    def __enter__(self) -> Cluster:
        self.call("UpdateTable", {"TableName": "Counts", "StreamSpecification": {
            "StreamEnabled": True, "StreamViewType": "NEW_AND_OLD_IMAGES"}})
        return self

    def __exit__(self, *_: object) -> None:
        for process in [*self.workers, self.fake]:
            process.kill()
            process.wait()
        for reader in self.readers:
            reader.join()

    def call(self, operation: str, body: dict[str, object]) -> None:
        self.connection.request("POST", "/", json.dumps(body).encode(), {
            "X-Amz-Target": f"DynamoDB_20120810.{operation}", "Content-Type": "application/x-amz-json-1.0"})
        reply = self.connection.getresponse()
        text = reply.read()
        assert reply.status == 200, text

    def write(self, batches: int = 1) -> None:
        """Each batch adds one to `n` of the next 25 items."""
        for _ in range(batches):
            keys = [str((self.writes + i) % ITEMS) for i in range(25)]
            self.writes += len(keys)
            self.written.update(keys)
            self.call("BatchWriteItem", {"RequestItems": {"Counts": [{"PutRequest": {"Item": {
                "pk": {"S": key}, "sk": {"S": "-"}, "n": {"N": str(self.written[key])}}}} for key in keys]}})

    def start(self, lease_ms: int, *mode: str) -> int:
        """Starts a worker and gives its number. A lease of 0 is the default."""
        number = len(self.workers)
        self.workers.append(subprocess.Popen([self.program, self.url, str(lease_ms), *mode], stdout=subprocess.PIPE,
                                             text=True))
        self.readers.append(threading.Thread(target=self.read_lines, args=(number,)))
        self.readers[-1].start()
        self.wait(lambda: any(line.worker == number for line in self.said("started")))
        return number

    def read_lines(self, number: int) -> None:
        for text in self.workers[number].stdout or ():
            ms, kind, *words = text.split()
            if kind == "holds":
                self.holds[number] = int(words[0])
            else:
                self.lines.append(Line(int(ms), number, kind, words))

    def said(self, kind: str) -> list[Line]:
        return sorted((line for line in self.lines[:] if line.kind == kind), key=lambda line: line.ms)

    def send(self, number: int, which: signal.Signals) -> int:
        sent_ms = now_ms()
        self.workers[number].send_signal(which)
        return sent_ms

    def wait(self, done: Callable[[], object], writing: bool = False) -> None:
        give_up_ms = now_ms() + 90000
        while not done():
            failed = [worker.returncode for worker in self.workers if worker.poll() not in (None, 0, -signal.SIGKILL)]
            assert not failed and now_ms() < give_up_ms, f"exit codes {failed}, shards {self.holds}"
            if writing:
                self.write()
            time.sleep(0.04)

    def repeats_once_complete(self) -> int:
        """Waits for every record, checks that none came before an earlier one of its item, and counts repeats."""
        self.wait(lambda: len({tuple(line.words[:2]) for line in self.said("record")}) == self.writes)
        handled: Counter[str] = Counter()
        holders: dict[tuple[str, str], int] = {}
        records = self.said("record")
        for line in sorted(records, key=lambda line: (line.ms, int(line.words[1]))):
            key, n, shard, fence = line.words
            assert int(n) <= handled[key] + 1, f"item {key}: {n} follows {handled[key]}"
            assert holders.setdefault((shard, fence), line.worker) == line.worker, f"two workers had {shard} {fence}"
            handled[key] = max(handled[key], int(n))
        assert handled == self.written
        return len(records) - self.writes
