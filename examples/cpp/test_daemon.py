"""test_daemon.py DAEMON DYNALOOP_FAKE: drives two copies of the daemon over loopback, against the fake."""
import os
import socket
import subprocess
import sys
import unittest
from concurrent.futures import ThreadPoolExecutor

DAEMON, FAKE = sys.argv[1:3]
PATIENCE = 30
ENVIRONMENT = {
    "AWS_REGION": "us-east-1", "AWS_ACCESS_KEY_ID": "local", "AWS_SECRET_ACCESS_KEY": "local",
    "AWS_EC2_METADATA_DISABLED": "true", "AWS_CONFIG_FILE": os.devnull, "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
}


class Program:
    """A server that prints its URL, and must end cleanly: a sanitizer's finding fails the test."""

    def __init__(self, test: unittest.TestCase, command: list[str], environment: dict[str, str]) -> None:
        self.process = subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True)
        test.addCleanup(lambda: test.assertEqual(self.end(), 0))
        self.url = self.read_line()
        test.assertIn("://127.0.0.1:", self.url)

    def read_line(self) -> str:
        assert self.process.stdout
        return self.process.stdout.readline().strip()

    def ask(self, request: str) -> str:
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as peer:
            peer.settimeout(PATIENCE)
            peer.sendto(request.encode(), ("127.0.0.1", int(self.url.rpartition(":")[2])))
            return peer.recv(65536).decode()

    def end(self) -> int:
        self.process.terminate()
        with self.process:
            try:
                return self.process.wait(PATIENCE)
            finally:
                self.process.kill()


class Library(unittest.TestCase):
    def setUp(self) -> None:
        self.fake = Program(self, [FAKE, "--port", "0"], ENVIRONMENT)
        self.first = self.start_daemon()
        self.assertEqual(self.first.read_line(), "keeping the journal")

    def start_daemon(self) -> Program:
        return Program(self, [DAEMON], ENVIRONMENT | {"AWS_ENDPOINT_URL": self.fake.url})

    def test_requests(self) -> None:
        titles = [f"Volume{number:02}" for number in range(45)]
        for title in titles:
            self.assertEqual(self.first.ask(f"add Austen {title}"), "ok")
        for request, answer in [
            ("add Austen Volume00", "known already"), ("borrow Austen Volume00 alice", "ok"),
            ("borrow Austen Volume00 bob", "lent to alice"), ("borrow Austen Emma bob", "no such book"),
            ("shelf Austen", " ".join(["shelf:", *titles[1:]])), ("return Austen Volume00", "ok"),
            ("return Austen Volume00", "not lent"), ("shelf Austen", " ".join(["shelf:", *titles])),
            ("shelf Nobody", "shelf:"), ("borrow Austen", "unknown request"), ("x" * 2000, "too long"),
        ]:
            self.assertEqual(self.first.ask(request), answer)
        self.assertTrue(self.first.ask("shelf a#b").startswith("error: "))

    def test_one_reader_wins_and_the_journal_moves_on_a_stop(self) -> None:
        second, third = self.start_daemon(), self.start_daemon()
        self.assertEqual(third.end(), 0)  # while it waits for the lock
        self.assertEqual([second.ask("add Austen Emma"), second.ask("add Austen Persuasion")], ["ok", "ok"])
        with ThreadPoolExecutor(16) as pool:
            answers = list(pool.map(lambda n: [self.first, second][n % 2].ask(f"borrow Austen Emma r{n}"), range(16)))
        winner = answers.index("ok")
        self.assertEqual(answers.count(f"lent to r{winner}"), 15)
        self.assertEqual(self.first.read_line(), f"r{winner} borrowed Emma")

        self.assertEqual(self.first.end(), 0)
        self.assertEqual(second.read_line(), "keeping the journal")
        self.assertEqual(second.ask("borrow Austen Persuasion carol"), "ok")
        self.assertEqual(second.read_line(), "carol borrowed Persuasion")


unittest.main(argv=sys.argv[:1])
