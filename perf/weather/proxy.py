"""A proxy on 127.0.0.1 that ends TLS, passes requests on to the canned server, and fails in the ways it is told to."""

import asyncio
import json
import random
import re
import socket
import ssl
import struct
import time
from collections.abc import Callable
from datetime import datetime, timedelta, timezone
from pathlib import Path
from typing import Any, cast

LATENCY_S = 0.005
CONTENT_LENGTH = re.compile(rb"(?i)\r\ncontent-length: *(\d+)")


def body_length(head: bytes) -> int:
    found = CONTENT_LENGTH.search(head)
    return int(found[1]) if found else 0


def json_reply(status: str, body: dict[str, Any]) -> bytes:
    text = json.dumps(body)
    return (f"HTTP/1.1 {status}\r\nContent-Type: application/x-amz-json-1.0\r\n"
            f"Content-Length: {len(text)}\r\n\r\n{text}").encode()


class Connection(asyncio.Protocol):
    """One connection of a client. Once it is silent, it takes whatever comes and sends nothing, for good."""

    def __init__(self, proxy: "Proxy") -> None:
        self.proxy = proxy
        self.silent = False
        self.received = b""
        self.incoming, self.outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
        self.tls = proxy.tls.wrap_bio(self.incoming, self.outgoing, server_side=True)

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)
        self.transport.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.proxy.connections.add(self)
        self.proxy.on_accept()

    def connection_lost(self, exc: Exception | None) -> None:
        self.proxy.connections.discard(self)

    def reset(self) -> None:
        self.transport.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.transport.abort()

    def data_received(self, data: bytes) -> None:
        self.silent |= self.proxy.silences
        if self.silent:
            return
        self.incoming.write(data)
        try:
            while part := self.tls.read(65536):
                self.received += part
        except ssl.SSLWantReadError:
            pass
        except ssl.SSLError:
            self.transport.abort()
            return
        self.transport.write(self.outgoing.read())
        head, separator, body = self.received.partition(b"\r\n\r\n")
        if separator and len(body) >= body_length(head):
            self.received = b""
            task = asyncio.create_task(self.answer(head + separator, body))
            self.proxy.answering.add(task)
            task.add_done_callback(self.proxy.answering.discard)

    async def answer(self, head: bytes, body: bytes) -> None:
        reply = await self.proxy.answer(head, body)
        if not self.silent and not self.transport.is_closing():
            self.tls.write(reply)
            self.transport.write(self.outgoing.read())


class Proxy:
    def __init__(self, folder: Path, server_port: int) -> None:
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.tls.load_cert_chain(folder / "cert.pem", folder / "key.pem")
        self.tls.num_tickets = 1
        self.server_port = server_port
        self.to_server: list[tuple[asyncio.StreamReader, asyncio.StreamWriter]] = []
        self.server_turns = asyncio.Semaphore(16)
        self.connections: set[Connection] = set()
        self.answering: set[asyncio.Task[None]] = set()
        self.random = random.Random(1)
        self.requests = self.items_written = 0

        # The weather.
        self.latency_s = LATENCY_S
        self.slow_share = 0.0  # of replies, which take a second
        self.silences = False  # every connection that is used goes silent
        self.writes_a_second = 0  # that the table takes; 0: any number
        self.on_accept: Callable[[], None] = lambda: None

        self.capacity, self.capacity_at = 0.0, time.monotonic()
        # This socket never listens. It keeps the port ours while connections are refused.
        self.holder = socket.socket()
        self.holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
        self.holder.bind(("127.0.0.1", 0))
        self.port = self.holder.getsockname()[1]

    async def listen(self) -> None:
        self.listener = await asyncio.get_running_loop().create_server(
            lambda: Connection(self), "127.0.0.1", self.port, reuse_port=True, backlog=2048)

    def refuse(self) -> None:
        self.listener.close()
        self.reset_all()

    def reset_all(self) -> None:
        for connection in list(self.connections):
            connection.reset()

    def silence_all(self) -> None:
        for connection in self.connections:
            connection.silent = True

    def close(self) -> None:
        self.refuse()
        self.holder.close()
        for task in self.answering:
            task.cancel()
        for _, writer in self.to_server:
            writer.close()

    async def answer(self, head: bytes, body: bytes) -> bytes:
        self.requests += 1
        due = time.monotonic() + (1 if self.random.random() < self.slow_share else self.latency_s)
        reply = self.write_batch(body) if b".BatchWriteItem" in head else await self.pass_on(head + body)
        await asyncio.sleep(due - time.monotonic())
        return reply

    async def pass_on(self, request: bytes) -> bytes:
        async with self.server_turns:
            reader, writer = self.to_server.pop() if self.to_server else await asyncio.open_connection(
                "127.0.0.1", self.server_port)
            writer.write(request)
            head = await reader.readuntil(b"\r\n\r\n")
            reply = head + await reader.readexactly(body_length(head))
            self.to_server.append((reader, writer))
            return reply

    def write_batch(self, body: bytes) -> bytes:
        """As the service does: leaves over what the table cannot take, and throttles if it can take nothing. The
        table saves up at most a second of its capacity."""
        writes = json.loads(body)["RequestItems"]["Orders"]
        taken = len(writes)
        if self.writes_a_second:
            now = time.monotonic()
            self.capacity = min(self.capacity + (now - self.capacity_at) * self.writes_a_second, self.writes_a_second)
            taken = min(taken, int(self.capacity))
            self.capacity, self.capacity_at = self.capacity - taken, now
        self.items_written += taken
        if not taken:
            return json_reply("400 Bad Request", {
                "__type": "com.amazonaws.dynamodb.v20120810#ProvisionedThroughputExceededException", "message": "slow"})
        return json_reply("200 OK", {"UnprocessedItems": {"Orders": writes[taken:]} if writes[taken:] else {}})


class CredentialsSource:
    """A container's endpoint for credentials, whose keys last `life_s`."""

    def __init__(self, life_s: float) -> None:
        self.life_s = life_s
        self.down = False

    async def listen(self) -> str:
        self.listener = await asyncio.start_server(self.answer, "127.0.0.1", 0)
        return f"http://127.0.0.1:{self.listener.sockets[0].getsockname()[1]}/keys"

    async def answer(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            while await reader.readuntil(b"\r\n\r\n"):
                expires = datetime.now(timezone.utc) + timedelta(seconds=self.life_s)
                writer.write(json_reply("503 Service Unavailable", {}) if self.down else json_reply("200 OK", {
                    "AccessKeyId": "dummy", "SecretAccessKey": "dummy", "Token": "dummy",
                    "Expiration": expires.strftime("%Y-%m-%dT%H:%M:%SZ")}))
        except (asyncio.IncompleteReadError, ConnectionError):
            writer.close()
