"""PynamoDB's side of test_clients.c. Usage: with_pynamodb.py write|check TABLE"""
import os
import sys
from datetime import datetime, timezone

from pynamodb import attributes as a
from pynamodb.models import Model


class Address(a.MapAttribute):
    city = a.UnicodeAttribute()
    zip = a.UnicodeAttribute(null=True)
    since = a.UTCDateTimeAttribute()


class Account(Model):
    class Meta:
        table_name = sys.argv[2]
        host = os.environ["DYNALOOP_TEST_ENDPOINT"]
        region = "us-east-1"
        aws_access_key_id = aws_secret_access_key = "dummy"

    pk = a.UnicodeAttribute(hash_key=True)
    sk = a.UnicodeAttribute(range_key=True)
    created_at = a.UTCDateTimeAttribute()
    seen_at = a.UTCDateTimeAttribute(null=True)
    plan = a.UnicodeAttribute()
    owner = a.UnicodeAttribute(null=True)
    visits = a.NumberAttribute(null=True)
    ratio = a.NumberAttribute()
    active = a.BooleanAttribute()
    tags = a.UnicodeSetAttribute()
    logins = a.ListAttribute(of=a.UTCDateTimeAttribute)
    address = Address()
    settings = a.MapAttribute()
    undeclared = a.BinaryAttribute(legacy_encoding=False)


created = datetime(2026, 1, 1, 10, 0, 0, 123456, timezone.utc)
later = datetime(2026, 1, 2, 14, tzinfo=timezone.utc)
account = Account("PYNAMO#ann", f"AT#{Account.created_at.serialize(created)}", created_at=created, plan="free",
                  ratio=1 / 3, active=True, tags={"a", "b"}, logins=[created, later],
                  address=Address(city="Bern", since=later), settings={"icon": b"\x00\x01", "theme": None},
                  undeclared=b"\xff")

if sys.argv[1] == "write":
    account.save()
else:
    account.plan, account.owner, account.visits = "paid", "bob", 1
    account.seen_at = datetime(2030, 1, 1, 12, tzinfo=timezone.utc)
    account.address.city = "Thun"
    account.logins.pop(0)
    (found,) = Account.scan(consistent_read=True)
    stored, expected = found.serialize(), account.serialize()
    for each in stored, expected:
        each["tags"]["SS"].sort()
    assert stored == expected, stored
