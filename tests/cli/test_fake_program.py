"""dynaloop-fake as a development database: --schema, --load, --save, --capacity and --sweep."""
import base64
import gzip
import hashlib
import json
import os
import random
import shutil
import subprocess
import tempfile
import time
import unittest
import urllib.error
import urllib.request
from pathlib import Path

from harness import BINARY, ON_MOTO

SCHEMA = """
defaults: {table: Notes}
entities:
  Note:
    partition_key: "NOTE#{Id}"
    sort_key: NOTE
    discriminator: NOTE
    global_indexes:
      ByOwner: {partition_key: "OWNER#{Owner}"}
    fields:
      Id: string
      Owner: string
      Expires: {type: "int64?", ttl: true}
"""
ITEM = {"pk": {"S": "a\u0000\n\"é"}, "sk": {"S": "b"}, "n": {"N": "1" * 38}, "b": {"BS": ["AA==", "/w=="]},
        "m": {"M": {"l": {"L": [{"NULL": True}, {"BOOL": False}, {"S": ""}]}}}, "long": {"S": "x" * 300000}}


def key(number):
    return {"pk": {"S": f"p{number}"}, "sk": {"S": "s"}}


def write_export(folder, table, files):
    """As AWS lays one out. Each of `files` is the text of a data file."""
    (folder / "data").mkdir(parents=True)
    entries = []
    for number, text in enumerate(files):
        packed = gzip.compress(text.encode(), 1)
        (folder / f"data/{number}.json.gz").write_bytes(packed)
        entries.append({"itemCount": text.count("Item"), "md5Checksum": base64.b64encode(hashlib.md5(packed).digest()).decode(),
                        "etag": "x", "dataFileS3Key": f"prefix/AWSDynamoDB/01/data/{number}.json.gz"})
    (folder / "manifest-files.json").write_text("".join(json.dumps(entry) + "\n" for entry in entries))
    (folder / "manifest-summary.json").write_text(json.dumps({
        "itemCount": sum(entry["itemCount"] for entry in entries), "outputFormat": "DYNAMODB_JSON",
        "tableArn": f"arn:aws:dynamodb:eu-west-1:123456789012:table/{table}"}))


def lines(*items):
    return "".join(json.dumps({"Item": item}) + "\n" for item in items)


class Fake:
    def __init__(self, *options):
        self.process = subprocess.Popen([BINARY / "dynaloop-fake", "--port", "0", *options], text=True,
                                        stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        self.url = self.process.stdout.readline().strip()

    def __enter__(self):
        assert self.url, self.process.communicate()[1]
        return self

    def __exit__(self, *raised):
        if self.process.returncode is None:
            code, errors = self.stop()
            assert code == 0, errors

    def stop(self):
        self.process.terminate()
        errors = self.process.communicate()[1]
        return self.process.returncode, errors

    def kill(self):
        self.process.kill()
        self.process.communicate()

    def call(self, operation, api="DynamoDB", **body):
        headers = {"X-Amz-Target": f"{api}_20120810.{operation}", "Content-Type": "application/x-amz-json-1.0"}
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            return json.load(opener.open(urllib.request.Request(self.url, json.dumps(body).encode(), headers)))
        except urllib.error.HTTPError as refusal:
            return json.load(refusal)

    def items(self, table):
        return self.call("Scan", TableName=table)["Items"]


@unittest.skipIf(ON_MOTO, "it is about the fake alone")
class FakeProgram(unittest.TestCase):
    def setUp(self):
        self.work = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.work)
        self.data = self.work / "deep/data"
        self.keep = ("--load", self.data, "--save", self.data)
        self.schema = self.work / "notes.yaml"
        self.schema.write_text(SCHEMA)

    def assert_refused(self, text, *options, code=1):
        fake = Fake(*options)
        ended, errors = fake.stop() if fake.url else (fake.process.wait(), fake.process.communicate()[1])
        self.assertEqual((fake.url, ended), ("", code))
        self.assertIn(text, errors)

    def test_a_schema_gives_tables_that_serve_at_once_and_are_swept(self):
        with Fake("--schema", self.schema, "--table-delay", "60000", "--sweep", "1") as fake:
            table = fake.call("DescribeTable", TableName="Notes")["Table"]
            self.assertEqual([(i["IndexName"], i["IndexStatus"]) for i in table["GlobalSecondaryIndexes"]], [("ByOwner", "ACTIVE")])
            self.assertEqual(table["StreamSpecification"]["StreamViewType"], "NEW_AND_OLD_IMAGES")
            for number, expires in enumerate([time.time() - 5, time.time() + 500]):
                fake.call("PutItem", TableName="Notes", Item=key(number) | {"Expires": {"N": str(int(expires))}})
            time.sleep(0.01)
            self.assertEqual([item["pk"] for item in fake.items("Notes")], [key(1)["pk"]])
        self.schema.write_text(SCHEMA.replace("Owner: string", "Owner: strung"))
        self.assert_refused("notes.yaml:12:", "--schema", self.schema)
        self.schema.write_text(SCHEMA.replace("defaults: {table: Notes}", ""))
        self.assert_refused("the schema names no table for Note", "--schema", self.schema)

    def test_a_capacity_throttles(self):
        with Fake("--table", "tab", "--capacity", "tab=100/1") as fake:
            self.assertEqual(fake.call("PutItem", TableName="tab", Item=ITEM), {})
            self.assertIn("ProvisionedThroughputExceeded", fake.call("PutItem", TableName="tab", Item=key(1))["__type"])
        self.assert_refused("TABLE=READS/WRITES", "--capacity", "tab=1", code=2)
        self.assert_refused("absent not found", "--capacity", "absent=1/1")

    def test_a_save_brings_back_tables_settings_and_items(self):
        def state(fake):
            table = fake.call("DescribeTable", TableName="made")["Table"]
            for member in ("TableId", "CreationDateTime", "LatestStreamArn", "LatestStreamLabel"):
                del table[member]
            recovery = fake.call("DescribeContinuousBackups", TableName="made")["ContinuousBackupsDescription"]
            return (table, fake.call("DescribeTimeToLive", TableName="made"), fake.items("made"), fake.call("ListTables"),
                    fake.call("ListTagsOfResource", ResourceArn=table["TableArn"]),
                    recovery["PointInTimeRecoveryDescription"]["RecoveryPeriodInDays"])

        keys = [{"AttributeName": "pk", "KeyType": "HASH"}, {"AttributeName": "sk", "KeyType": "RANGE"}]
        units = {"ReadCapacityUnits": 3, "WriteCapacityUnits": 4}
        with Fake(*self.keep, "--table", "empty") as fake:
            fake.call("CreateTable", TableName="made", KeySchema=keys, ProvisionedThroughput=units, TableClass="STANDARD",
                      AttributeDefinitions=[{"AttributeName": name, "AttributeType": "S"} for name in ("pk", "sk")],
                      LocalSecondaryIndexes=[{"IndexName": "near", "KeySchema": keys, "Projection": {"ProjectionType": "KEYS_ONLY"}}],
                      StreamSpecification={"StreamEnabled": True, "StreamViewType": "KEYS_ONLY"}, DeletionProtectionEnabled=True,
                      SSESpecification={"Enabled": True}, WarmThroughput={"ReadUnitsPerSecond": 20000}, Tags=[{"Key": "a", "Value": "b"}])
            fake.call("PutItem", TableName="made", Item=ITEM)
            # The item's n does not fit this index, so a PutItem could not bring it back.
            fake.call("UpdateTable", TableName="made", AttributeDefinitions=[{"AttributeName": "n", "AttributeType": "S"}],
                      GlobalSecondaryIndexUpdates=[{"Create": {
                          "IndexName": "far", "KeySchema": [{"AttributeName": "n", "KeyType": "HASH"}], "ProvisionedThroughput": units,
                          "Projection": {"ProjectionType": "INCLUDE", "NonKeyAttributes": ["b"]}}}])
            fake.call("UpdateTimeToLive", TableName="made", TimeToLiveSpecification={"Enabled": True, "AttributeName": "t"})
            fake.call("UpdateContinuousBackups", TableName="made",
                      PointInTimeRecoverySpecification={"PointInTimeRecoveryEnabled": True, "RecoveryPeriodInDays": 9})
            before = state(fake)
            self.assert_refused("another dynaloop-fake", "--save", self.data)
        self.assertEqual((before[2], len(before[0]["GlobalSecondaryIndexes"])), ([ITEM], 1))

        entry = json.loads((self.data / "made/manifest-files.json").read_text())
        packed = (self.data / "made" / entry["dataFileS3Key"]).read_bytes()
        self.assertEqual(base64.b64decode(entry["md5Checksum"]), hashlib.md5(packed).digest())
        self.assertEqual(json.loads(gzip.decompress(packed)), {"Item": ITEM})

        (self.data / "mine").mkdir()
        with Fake(*self.keep, "--table", "empty") as fake:
            self.assertEqual(state(fake), before)
            arn = fake.call("DescribeTable", TableName="made")["Table"]["LatestStreamArn"]
            shard = fake.call("DescribeStream", "DynamoDBStreams", StreamArn=arn)["StreamDescription"]["Shards"][0]["ShardId"]
            iterator = fake.call("GetShardIterator", "DynamoDBStreams", StreamArn=arn, ShardId=shard, ShardIteratorType="TRIM_HORIZON")
            self.assertEqual(fake.call("GetRecords", "DynamoDBStreams", **iterator)["Records"], [])
            fake.call("DeleteTable", TableName="empty")
        self.assertEqual(sorted(path.name for path in self.data.glob("[!.]*")), ["made", "mine"])

    def test_an_export_of_aws_is_loaded_once_and_never_changed(self):
        write_export(self.data / "AWSDynamoDB/01", "Notes", ["", "\ufeff" + lines(key(1), key(2)).replace("\n", "\r\n\r\n"), lines(ITEM).strip()])
        self.assert_refused("give --schema or --table", *self.keep)
        with Fake("--schema", self.schema, *self.keep) as fake:
            self.assertCountEqual(fake.items("Notes"), [key(1), key(2), ITEM])
            fake.call("DeleteItem", TableName="Notes", Key=key(1))
        with Fake("--schema", self.schema, *self.keep) as fake:
            self.assertCountEqual(fake.items("Notes"), [key(2), ITEM])
        with Fake("--table", "Notes", "--load", self.data / "AWSDynamoDB/01") as fake:
            self.assertEqual(len(fake.items("Notes")), 3)

    def test_a_bad_export_is_refused_by_cause_and_nothing_is_saved_over_it(self):
        def edit(name, change):
            return lambda: (self.data / name).write_bytes(change((self.data / name).read_bytes()))

        good = lines(key(1))
        for cause, text, damage in [
            ("0.json.gz:2: the line is not JSON", good + "Item\n", None),
            ("0.json.gz:1: ValidationException: The provided key element", lines({"pk": {"N": "1"}}), None),
            ("0.json.gz:2: an earlier item has the same key", good * 2, None),
            ("longer than 16 MB", " " * (17 << 20), None),
            ("it is cut off", good, edit("data/0.json.gz", lambda old: old[:-3])),
            ("its MD5 is not", good, edit("data/0.json.gz", lambda old: gzip.compress(lines(key(2)).encode()))),
            ("has 0 items, but its manifest says 1", good, edit("data/0.json.gz", lambda old: b"")),
            ("lists 0 items", good, edit("manifest-files.json", lambda old: b"")),
            ("of the format ION", good, edit("manifest-summary.json", lambda old: old.replace(b"DYNAMODB_JSON", b"ION"))),
            ("cannot read", good, lambda: (self.data / "data/0.json.gz").unlink()),
        ]:
            with self.subTest(cause):
                shutil.rmtree(self.data, ignore_errors=True)
                write_export(self.data, "tab", [text])
                if damage:
                    damage()
                self.assert_refused(cause, "--table", "tab", *self.keep)
                self.assertFalse((self.data / "tab").exists())
        self.assert_refused("no such file", "--load", self.work / "absent")
        self.assert_refused("holds no export", "--load", self.data / "data")
        self.assert_refused("cannot make the folder", "--save", self.schema / "below")

    def test_a_kill_during_a_save_leaves_the_old_one_or_the_new(self):
        tables = [f"tab{number}" for number in range(6)]
        options = [*self.keep, *(word for table in tables for word in ("--table", table))]

        def generations(fake):
            return {int(item["n"]["N"]) for table in tables for item in fake.items(table) or [{"n": {"N": "0"}}]}

        chance, last = random.Random(1), 0
        stages = ["+writing", "+written", "+replaced", "+placing"] * int(os.environ.get("DYNALOOP_KILL_ROUNDS", 2))
        for generation, stage in enumerate([None, *stages], 1):
            with Fake(*options) as fake:
                self.assertIn(generations(fake), [{last}, {generation - 1}])
                last = generations(fake).pop()
                for table in tables:
                    fake.call("PutItem", TableName=table, Item=key(0) | {"n": {"N": str(generation)}})
                if not stage:
                    last = generation
                    continue
                fake.process.terminate()
                while not os.path.exists(self.data / stage) and fake.process.poll() is None:
                    pass
                time.sleep(chance.choice([0, 0, 0.001]))
                fake.kill()
                if stage != "+writing":
                    last = generation
        with Fake(*options) as fake:
            self.assertEqual(generations(fake), {last})


if __name__ == "__main__":
    unittest.main()
