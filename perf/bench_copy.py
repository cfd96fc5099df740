"""The CPU time of dynaloop export and import, beside a parallel boto3 script, on a dynaloop-fake.

It exits with 1 unless an export and an import in batches take at most a twentieth of the script's CPU time.
"""
import argparse
import gzip
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import boto3
from boto3_copy import PARTS, part_file

TARGET = 20
ENVIRONMENT = {"AWS_DEFAULT_REGION": "us-east-1", "AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test",
               "AWS_EC2_METADATA_DISABLED": "true", "AWS_CONFIG_FILE": os.devnull,
               "AWS_SHARED_CREDENTIALS_FILE": os.devnull, "no_proxy": "127.0.0.1"}


def order(number: int) -> dict[str, Any]:
    mixed = number * 0x9E3779B97F4A7C15 % 2**64
    return {"pk": {"S": f"CUSTOMER#{number // 10:08x}"}, "sk": {"S": f"ORDER#{number:08}"}, "Type": {"S": "ORDER"},
            "Status": {"S": ["Placed", "Shipped", "Cancelled"][mixed % 3]}, "Total": {"N": f"{mixed % 997}.{mixed % 89 + 11}"},
            "PlacedAt": {"S": f"2026-{mixed % 12 + 1:02}-{mixed % 28 + 1:02}T{mixed % 23:02}:{mixed % 59:02}:00Z"},
            "Paid": {"BOOL": mixed % 5 > 0}, "TrackingNumber": {"S": f"{mixed:016X}"}, "Tags": {"SS": ["gift", "web"]},
            "ShipTo": {"M": {"Street": {"S": f"Gasse {mixed % 211}"}, "City": {"S": "Bern"}}},
            "Lines": {"L": [{"M": {"Sku": {"S": f"SKU-{mixed % 9973}"}, "Quantity": {"N": str(mixed % 7 + 1)}}}]}}


def write_items(folder: Path, count: int) -> None:
    folder.mkdir()
    for part in range(PARTS):
        with gzip.open(part_file(str(folder), part), "wt", compresslevel=1) as file:
            file.writelines(json.dumps({"Item": order(number)}) + "\n" for number in range(part, count, PARTS))


def measure(name: str, count: int, *command: object) -> float:
    """Runs a command, and returns its microseconds of CPU time an item, those of its children included."""
    started = time.monotonic()
    with subprocess.Popen([str(word) for word in command]) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{name} failed")
    cpu = usage.ru_utime + usage.ru_stime
    print(f"{name:28} {count:9,} items {cpu:7.1f} s CPU {cpu / count * 1e6:7.1f} us an item "
          f"{time.monotonic() - started:6.0f} s wall", flush=True)
    return cpu / count * 1e6


def compare(program: str, endpoint: str, work: Path, count: int) -> bool:
    client = boto3.client("dynamodb", endpoint_url=endpoint)

    def empty_table() -> None:
        if client.list_tables()["TableNames"]:
            client.delete_table(TableName="Orders")
        client.create_table(TableName="Orders", BillingMode="PAY_PER_REQUEST",
                            KeySchema=[{"AttributeName": "pk", "KeyType": "HASH"}, {"AttributeName": "sk", "KeyType": "RANGE"}],
                            AttributeDefinitions=[{"AttributeName": name, "AttributeType": "S"} for name in ["pk", "sk"]])

    def expect(items: int) -> None:
        pages = client.get_paginator("scan").paginate(TableName="Orders", Select="COUNT")
        if sum(page["Count"] for page in pages) != items:
            sys.exit("the table does not hold every item")

    def script(name: str, command: str, folder: str, items: int) -> float:
        path = Path(__file__).with_name("boto3_copy.py")
        return measure(name, items, sys.executable, "-B", path, command, endpoint, "Orders", work / folder)

    def ours(name: str, *words: object) -> float:
        cost = measure(name, count, program, *words, "--table", "Orders", "--endpoint-url", endpoint, "--quiet")
        expect(count)
        return cost

    # A request for each item takes boto3 so long that it gets a fiftieth of them.
    few = max(count // 50, 1)
    write_items(work / "few", few)
    write_items(work / "all", count)
    (work / "theirs").mkdir()
    empty_table()
    their_puts = script("boto3 conditional puts", "import", "few", few)
    expect(few)
    empty_table()
    their_batches = script("boto3 batches", "replace", "all", count)
    their_export = script("boto3 export", "export", "theirs", count)
    export = ours("dynaloop export", "export", "-o", work / "ours")
    empty_table()
    batches = ours("dynaloop import --replace", "import", "--replace", work / "ours")
    empty_table()
    puts = ours("dynaloop import", "import", work / "ours")
    ratio = (their_export + their_batches) / (export + batches)
    print(f"export and import in batches: boto3 takes {ratio:.1f} times the CPU (target {TARGET})")
    print(f"export and import that replaces nothing: {(their_export + their_puts) / (export + puts):.1f} times; "
          f"{(their_export + their_batches) / (export + puts):.1f} times against boto3's batches, which do replace")
    return ratio >= TARGET


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=1_000_000)
    parser.add_argument("--program", default="build/release/dynaloop", type=os.path.abspath)
    parser.add_argument("--fake", default="build/release/dynaloop-fake")
    arguments = parser.parse_args()
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        del os.environ[name]
    os.environ.update(ENVIRONMENT)
    with subprocess.Popen([arguments.fake, "--port", "0"], stdout=subprocess.PIPE, text=True) as fake, \
            tempfile.TemporaryDirectory() as work:
        try:
            address = re.search(r"http://\S+", fake.stdout.readline() if fake.stdout else "")
            return 0 if address and compare(arguments.program, address[0], Path(work), arguments.items) else 1
        finally:
            fake.terminate()


if __name__ == "__main__":
    sys.exit(main())
