"""Runs the program dynaloop against a server on loopback: a dynaloop-fake of its own, or the moto of ./dev interop."""
import atexit
import fcntl
import functools
import json
import os
import pty
import re
import struct
import subprocess
import tempfile
import termios
import time
import unittest
import urllib.request
import uuid
from pathlib import Path

SOURCE = Path(os.environ["DYNALOOP_SOURCE_DIR"])
BINARY = Path(os.environ["DYNALOOP_BINARY_DIR"])
SHOP = SOURCE / "tests/schemas/shop.yaml"
ON_MOTO = os.environ.get("DYNALOOP_CLI_SERVER") == "moto"


def start_fake(*options):
    fake = subprocess.Popen([BINARY / "dynaloop-fake", "--port", "0", *options], stdout=subprocess.PIPE, text=True)
    atexit.register(lambda: (fake.terminate(), fake.communicate()))
    return re.search(r"http://\S+", fake.stdout.readline())[0]


@functools.cache
def endpoint():
    return os.environ["DYNALOOP_MOTO"] if ON_MOTO else start_fake()


def environment():
    kept = {k: v for k, v in os.environ.items() if not k.startswith("AWS_") and "proxy" not in k.lower()}
    return kept | {"AWS_ENDPOINT_URL": endpoint(), "AWS_REGION": "us-east-1", "AWS_ACCESS_KEY_ID": "test",
                   "AWS_SECRET_ACCESS_KEY": "test", "AWS_EC2_METADATA_DISABLED": "true",
                   "AWS_CONFIG_FILE": os.devnull, "AWS_SHARED_CREDENTIALS_FILE": os.devnull}


def call(operation, **body):
    """One request to the server, without the program."""
    headers = {"X-Amz-Target": f"DynamoDB_20120810.{operation}", "Content-Type": "application/x-amz-json-1.0",
               "Authorization": "AWS4-HMAC-SHA256 Credential=test/20260101/us-east-1/dynamodb/aws4_request, "
                                "SignedHeaders=host, Signature=0"}
    request = urllib.request.Request(endpoint(), json.dumps(body).encode(), headers)
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
        return json.load(reply)


def boto3_options():
    return {"endpoint_url": endpoint(), "region_name": "us-east-1", "aws_access_key_id": "test", "aws_secret_access_key": "test"}


def boto3_client(service):
    import boto3  # Only the Python of ./dev interop has it.
    return boto3.client(service, **boto3_options())


def wire(value):
    """A Python value as DynamoDB JSON. A tuple is a type and its content, as ("N", "1.50")."""
    if isinstance(value, tuple):
        return {value[0]: value[1]}
    if isinstance(value, set):
        return {"SS": sorted(value)}
    if isinstance(value, dict):
        return {"M": {name: wire(each) for name, each in value.items()}}
    if isinstance(value, list):
        return {"L": [wire(each) for each in value]}
    if value is None or isinstance(value, bool):
        return {"NULL": True} if value is None else {"BOOL": value}
    return {"S": value} if isinstance(value, str) else {"N": str(value)}


def canonical(items):
    """Items in DynamoDB JSON in a form to compare, without the order of items, attributes or the elements of sets."""
    def ordered(pairs):
        return {name: sorted(value) if name in ("SS", "NS", "BS") and isinstance(value, list) else value for name, value in pairs}
    return sorted(json.dumps(json.loads(json.dumps(item), object_pairs_hook=ordered), sort_keys=True) for item in items)


def key_schema(keys):
    return [{"AttributeName": key.split(":")[0], "KeyType": kind} for key, kind in zip(keys.split(), ["HASH", "RANGE"])]


class Case(unittest.TestCase):
    """Each test has a table name and a folder of its own."""

    maxDiff = None

    def setUp(self):
        self.table = "cli-" + uuid.uuid4().hex[:12]
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def file(self, name, text):
        (self.folder / name).write_text(text)
        return self.folder / name

    def start(self, *words, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        return subprocess.Popen([BINARY / "dynaloop", *map(str, words)], env=environment(), cwd=self.folder,
                                encoding="utf-8", **options)

    def run_cli(self, *words, status=0, says=""):
        """Returns stdout, and leaves stderr in self.said."""
        with self.start(*words) as process:
            output, self.said = process.communicate(timeout=300)
        self.assertEqual(process.returncode, status, output[-3000:] + self.said)
        self.assertNotIn("Sanitizer", self.said)
        self.assertIn(says, self.said)
        return output

    def stop_after_save(self, words, state, number):
        """Runs a command until it has saved a new position in the file `state`, and then sends it that signal."""
        before = state.read_bytes() if state.exists() else None
        with self.start(*words) as process:
            while process.poll() is None and (not state.exists() or state.read_bytes() == before):
                time.sleep(0.02)
            process.send_signal(number)
            said = process.communicate()[1]
        self.assertIn(process.returncode, [-number, 128 + number], said)

    def lines(self, *words, **expected):
        return [json.loads(line) for line in self.run_cli(*words, **expected).split("\n")[:-1]]

    def on_terminal(self, *words, columns=120):
        """What a terminal gets, from stdout and stderr."""
        ours, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
        shown = b""
        with self.start(*words, stdout=theirs, stderr=theirs):
            os.close(theirs)
            try:
                while chunk := os.read(ours, 65536):
                    shown += chunk
            except OSError:
                pass  # Linux reports the end of a terminal as an error.
        os.close(ours)
        return shown.decode().replace("\r\n", "\n")

    def create(self, keys="pk sk", stream=None, **indexes):
        """Keys are names with an optional type, as in "id:N at"."""
        types = {key.split(":")[0]: (key + ":S").split(":")[1] for each in [keys, *indexes.values()] for key in each.split()}
        more = {"StreamSpecification": {"StreamEnabled": True, "StreamViewType": stream}} if stream else {}
        if indexes:
            more["GlobalSecondaryIndexes"] = [
                {"IndexName": name, "KeySchema": key_schema(each), "Projection": {"ProjectionType": "ALL"}}
                for name, each in indexes.items()]
        call("CreateTable", TableName=self.table, BillingMode="PAY_PER_REQUEST", KeySchema=key_schema(keys),
             AttributeDefinitions=[{"AttributeName": name, "AttributeType": kind} for name, kind in types.items()], **more)

    def store_wire(self, items):
        for at in range(0, len(items), 25):
            batch = [{"PutRequest": {"Item": item}} for item in items[at:at + 25]]
            self.assertFalse(call("BatchWriteItem", RequestItems={self.table: batch}).get("UnprocessedItems"))

    def store(self, *items):
        self.store_wire([wire(item)["M"] for item in items])

    def stored(self):
        """All items, as DynamoDB JSON."""
        items, start = [], {}
        while True:
            page = call("Scan", TableName=self.table, **start)
            items += page["Items"]
            if "LastEvaluatedKey" not in page:
                return items
            start = {"ExclusiveStartKey": page["LastEvaluatedKey"]}
