"""Runs a client's driver behind a proxy of its own, and collects how its calls end.

    DRIVER URL WORKLOAD RATE SECONDS BURST BURST_AT_S

starts RATE calls a second for SECONDS, and BURST more at BURST_AT_S. The workload `get` only reads, and in `mixed`
every other call is a put. `writer` and `batch` instead make one call that writes BURST items. A driver prints
`ready`, then `KIND DUE_MS LATENCY_MS OUTCOME` as each call ends, and exits when all have. Latency counts from when a
call was due, so a driver that falls behind hides nothing."""

import asyncio
import os
import signal
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from weather.proxy import CredentialsSource, Proxy


@dataclass(frozen=True)
class Load:
    workload: str = "get"
    rate: int = 500
    seconds: float = 0
    burst: int = 0
    burst_at_s: float = 0
    keys_last_s: float = 0  # if set, the credentials come from a CredentialsSource

    @property
    def calls(self) -> int:
        return 1 if self.workload in ("writer", "batch") else int(self.rate * self.seconds) + self.burst


@dataclass(frozen=True)
class Call:
    kind: str
    due_s: float
    latency_ms: float
    outcome: str  # "ok", or what went wrong


@dataclass
class Run:
    load: Load
    proxy: Proxy
    source: CredentialsSource
    process: asyncio.subprocess.Process
    began: float = field(default_factory=time.monotonic)
    calls: list[Call] = field(default_factory=list)

    async def collect(self) -> None:
        assert self.process.stdout
        async for line in self.process.stdout:
            kind, due_ms, latency_ms, outcome = line.decode().split()
            self.calls.append(Call(kind, float(due_ms) / 1000, float(latency_ms), outcome))

    async def at(self, seconds: float) -> None:
        await asyncio.sleep(self.began + seconds - time.monotonic())

    async def end(self, by_s: float) -> None:
        """Waits for the driver to exit, until that long after it began."""
        with suppress(asyncio.TimeoutError):
            await asyncio.wait_for(self.process.wait(), self.began + by_s - time.monotonic())
        if self.process.returncode:
            raise RuntimeError(f"the driver exited with {self.process.returncode}")
        await asyncio.sleep(0.1)

    async def stand_still(self, seconds: float) -> None:
        self.process.send_signal(signal.SIGSTOP)
        await asyncio.sleep(seconds)
        self.process.send_signal(signal.SIGCONT)

    @property
    def failed(self) -> list[Call]:
        return [call for call in self.calls if call.outcome != "ok"]

    @property
    def hung(self) -> int:
        return self.load.calls - len(self.calls)


@dataclass(frozen=True)
class Driver:
    command: list[str]
    folder: Path  # of the fixtures
    server_port: int
    warns: bool  # the SDKs print thousands of warnings in bad weather, which are dropped

    @asynccontextmanager
    async def start(self, load: Load) -> AsyncIterator[Run]:
        proxy, source = Proxy(self.folder, self.server_port), CredentialsSource(load.keys_last_s)
        await proxy.listen()
        source_url = await source.listen()
        roots = str(self.folder / "cert.pem")
        keys = ({"AWS_CONTAINER_CREDENTIALS_FULL_URI": source_url} if load.keys_last_s
                else {"AWS_ACCESS_KEY_ID": "dummy", "AWS_SECRET_ACCESS_KEY": "dummy"})
        arguments = (f"https://127.0.0.1:{proxy.port}", load.workload, load.rate, load.seconds, load.burst, load.burst_at_s)
        process = await asyncio.create_subprocess_exec(
            *self.command, *map(str, arguments), stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.DEVNULL if self.warns else None,
            env={"PATH": os.environ["PATH"], "HOME": str(self.folder), "AWS_REGION": "us-east-1",
                 "AWS_EC2_METADATA_DISABLED": "true", "AWS_CA_BUNDLE": roots, "NODE_EXTRA_CA_CERTS": roots, **keys})
        try:
            assert process.stdout
            if await process.stdout.readline() != b"ready\n":
                raise RuntimeError(f"{self.command[0]} did not start")
            run = Run(load, proxy, source, process)
            collecting = asyncio.create_task(run.collect())
            yield run
            collecting.cancel()
        finally:
            if process.returncode is None:
                process.kill()
            await process.wait()
            proxy.close()
            source.listener.close()
