"""follow_page.py PAGE BUILD CFLAGS [SETUP]: does what a page tells its reader to do, in one bash and an empty home.

A block whose first line names a file is saved in the shell's folder. A `sh` block is run, and must succeed.
Each line of a `text` block must then be printed, in order. Only the ports and today's date are changed.
The shell starts in a stand-in for the checkout, whose release build is BUILD and is already made.
It first runs the script SETUP, if one is given.
"""
import os
import re
import select
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from fenced import blocks

page, build, cflags, *setup = Path(sys.argv[1]), Path(sys.argv[2]), *sys.argv[3:]
DAY_OF_WRITING = "2027-01-02"
PATIENCE_S = 200


def free_port(kind: int) -> str:
    with socket.socket(type=kind) as probe:
        probe.bind(("127.0.0.1", 0))
        return str(probe.getsockname()[1])


class Shell:
    def __init__(self, home: Path) -> None:
        checkout = home / "dynaloop"
        (checkout / "build").mkdir(parents=True)
        (checkout / "build/release").symlink_to(build)
        (checkout / "dev").write_text('#!/bin/sh\n[ "$*" = build ]\n')
        (checkout / "dev").chmod(0o755)
        environment = {"HOME": str(home), "PATH": os.environ["PATH"], "CFLAGS": cflags,
                       "AWS_EC2_METADATA_DISABLED": "true"}
        self.process = subprocess.Popen(["bash", "-eo", "pipefail"], cwd=checkout, env=environment, bufsize=0,
                                        stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                                        start_new_session=True)
        self.output = ""
        self.matched = 0  # the output before this has been used by `text` blocks

    def wait_for(self, pattern: str, start: int) -> int:
        assert self.process.stdout
        deadline = time.monotonic() + PATIENCE_S
        while not (found := re.compile(pattern, re.M).search(self.output, start)):
            if select.select([self.process.stdout], [], [], 0.2)[0] and (more := self.process.stdout.read(65536)):
                self.output += more.decode()
            elif self.process.poll() is not None or time.monotonic() > deadline:
                sys.exit(f"{self.output}\n{page}: waited in vain for {pattern}")
        return found.end()

    def run(self, commands: str, line: int) -> None:
        assert self.process.stdin
        # The braces keep a command from reading the rest of the script as its input.
        self.process.stdin.write(f"{{\n{commands}}} </dev/null\necho 'ran line {line}'\n".encode())
        self.wait_for(f"ran line {line}$", 0)

    def expect(self, line: str) -> None:
        pattern = re.escape(line).replace(re.escape(DAY_OF_WRITING), r"\d{4}-\d\d-\d\d")
        self.matched = self.wait_for(f"^{pattern}$", self.matched)

    def close(self) -> None:
        """Ends the shell and whatever it left running."""
        try:
            os.killpg(self.process.pid, signal.SIGKILL)
        except ProcessLookupError:
            pass
        self.process.wait()


text = re.sub(r"\b8000\b", free_port(socket.SOCK_STREAM), page.read_text())
text = re.sub(r"\b7000\b", free_port(socket.SOCK_DGRAM), text)
with tempfile.TemporaryDirectory() as scratch:
    shell = Shell(Path(scratch))
    try:
        for script in setup:
            shell.run(Path(script).read_text(), 0)
        for block in blocks(text, "sh", "text", "c", "yaml", "cmake"):
            if block.file_name:
                shell.run(f"cat >{block.file_name} <<'END OF FILE'\n{block.body}END OF FILE\n", block.line)
            elif block.language == "sh":
                shell.run(block.body, block.line)
            elif block.language == "text":
                for expected in filter(None, block.body.splitlines()):
                    shell.expect(expected)
    finally:
        shell.close()
print(shell.output)
