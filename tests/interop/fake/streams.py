"""boto3 reads a stream of dynaloop-fake.

    streams.py PROGRAM
"""

import subprocess
import sys
from collections.abc import Callable
from datetime import datetime, timedelta, timezone
from typing import Any

import boto3


def connect(service: str, url: str) -> Any:
    return boto3.client(service, endpoint_url=url, region_name="us-east-1", aws_access_key_id="dummy",
                        aws_secret_access_key="dummy")


def check(url: str) -> None:
    tables, streams = connect("dynamodb", url), connect("dynamodbstreams", url)
    arn = tables.create_table(
        TableName="shop", BillingMode="PAY_PER_REQUEST", KeySchema=[{"AttributeName": "pk", "KeyType": "HASH"}],
        AttributeDefinitions=[{"AttributeName": "pk", "AttributeType": "B"}],
        StreamSpecification={"StreamEnabled": True, "StreamViewType": "NEW_AND_OLD_IMAGES"},
    )["TableDescription"]["LatestStreamArn"]
    key = {"pk": {"B": b"\x00\xff"}}
    first, second = key | {"n": {"N": "1"}}, key | {"n": {"N": "2"}}
    for item in first, first, second:
        tables.put_item(TableName="shop", Item=item)
    tables.delete_item(TableName="shop", Key=key)
    tables.delete_table(TableName="shop")

    assert [stream["StreamArn"] for stream in streams.list_streams(TableName="shop")["Streams"]] == [arn]
    description = streams.describe_stream(StreamArn=arn)["StreamDescription"]
    assert description["StreamStatus"] == "DISABLED"
    (shard,) = description["Shards"]

    def read(**position: str) -> list[Any]:
        iterator = streams.get_shard_iterator(StreamArn=arn, ShardId=shard["ShardId"], **position)["ShardIterator"]
        records = []
        while iterator:
            page = streams.get_records(ShardIterator=iterator, Limit=2)
            records += page["Records"]
            iterator = page.get("NextShardIterator")
        return records

    records = read(ShardIteratorType="TRIM_HORIZON")
    changes = [record["dynamodb"] for record in records]
    assert [record["eventName"] for record in records] == ["INSERT", "MODIFY", "REMOVE"]
    assert [(change.get("OldImage"), change.get("NewImage")) for change in changes] == [
        (None, first), (first, second), (second, None)]
    assert changes[0]["Keys"] == key
    assert abs(changes[0]["ApproximateCreationDateTime"] - datetime.now(timezone.utc)) < timedelta(minutes=5)
    assert read(ShardIteratorType="AFTER_SEQUENCE_NUMBER", SequenceNumber=changes[0]["SequenceNumber"]) == records[1:]
    try:
        streams.describe_stream(StreamArn=arn + "0")
    except streams.exceptions.ResourceNotFoundException:
        return
    raise AssertionError("a stream that does not exist was described")


def serve(program: str, checks: Callable[[str], None]) -> None:
    with subprocess.Popen([program, "--port", "0"], stdout=subprocess.PIPE, text=True) as fake:
        try:
            assert fake.stdout
            checks(fake.stdout.readline().strip())
        finally:
            fake.terminate()
    sys.exit(fake.returncode)


if __name__ == "__main__":
    serve(sys.argv[1], check)
