"""Every request that some test programs send fits botocore's model, and together they send every operation that the
library names. The programs run on the fake.

    every_request.py PROGRAM...
"""

import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from sdk_model import OPERATIONS, check

SOURCES = Path(__file__).resolve().parents[2] / "src"


def sent_by(program: str) -> list[bytes]:
    with tempfile.NamedTemporaryFile() as log:
        environment = {name: value for name, value in os.environ.items() if name != "DYNALOOP_TEST_SERVER"}
        subprocess.run([program], env=environment | {"DYNALOOP_REQUEST_LOG": log.name}, check=True)
        lines = log.read().splitlines()
    assert lines, f"{program} sent nothing"
    return lines


def named_by_the_library() -> set[str]:
    files = [file for folder in ("codec", "loop") for file in (SOURCES / folder).rglob("*.[ch]")]
    return {word for file in files for word in re.findall(r'"([A-Z]\w+)"', file.read_text())} & OPERATIONS.keys()


def main(programs: list[str]) -> None:
    with ThreadPoolExecutor(2) as pool:
        requests = {line for lines in pool.map(sent_by, programs) for line in lines}
    covered = set()
    for line in requests:
        operation, _, body = line.decode().partition(" ")
        check(operation, body)
        covered.add(operation)
    named = named_by_the_library()
    if missing := named - covered:
        sys.exit(f"no program sends {', '.join(sorted(missing))}: add one that does to tests/interop/CMakeLists.txt")
    if unnamed := covered - named:
        sys.exit(f"the search of the sources does not find {', '.join(sorted(unnamed))}, so it may miss others")
    print(f"{len(requests)} different requests of {len(covered)} operations fit the model")


if __name__ == "__main__":
    main(sys.argv[1:])
