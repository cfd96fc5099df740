"""boto3's side of test_clients.c. Usage: with_boto3.py write|check TABLE"""
import os
import sys
from datetime import datetime, timedelta, timezone
from decimal import Decimal

import boto3

table = boto3.resource("dynamodb", endpoint_url=os.environ["DYNALOOP_TEST_ENDPOINT"], region_name="us-east-1",
                       aws_access_key_id="dummy", aws_secret_access_key="dummy").Table(sys.argv[2])
created = datetime(2026, 1, 1, 10, 0, 0, 123456, timezone.utc).isoformat()
local = datetime(2026, 1, 2, 9, 0, 0, 0, timezone(timedelta(hours=-5))).isoformat()
item = {
    "pk": "BOTO#ann", "sk": f"AT#{created}", "name": "ann", "created_at": created, "plan": "free",
    "owner": None, "visits": None, "seen_at": None, "ratio": Decimal(1) / Decimal(3), "active": True,
    "tags": {"a", "b"}, "logins": [created, local],
    "address": {"city": "Bern", "zip": None, "since": local, "floor": 2},
    "settings": {"colors": {"red"}, "icon": b"\x00\x01", "theme": None},
    "undeclared": {Decimal(1), Decimal("2.5")},
}

if sys.argv[1] == "write":
    table.put_item(Item=item)
else:
    item.update(plan="paid", owner="bob", visits=1, seen_at=datetime(2030, 1, 1, 12, tzinfo=timezone.utc).isoformat())
    item["address"]["city"] = "Thun"
    item["logins"].pop(0)
    found = table.scan(ConsistentRead=True)["Items"]
    assert found == [item], found
