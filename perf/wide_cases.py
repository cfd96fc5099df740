"""The wide workloads: every way into the library (wide/ways.c), and inputs that nothing was tuned to."""

import base64
import json
import random
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from fixtures import Json, dump, line, money, number, order, text


@dataclass(frozen=True)
class Job:
    """One call: its way in, the items that it writes or must read, and the reply to each operation."""

    way: str
    items: list[Json]
    replies: dict[str, Json]
    requests: int = 1  # of each operation
    in_flight: int = 64
    settings: dict[str, int] = field(default_factory=dict)
    ascii_only: bool = False  # replies spell all else as \u escapes
    writes_items: bool = True  # its puts hold `items` unchanged, in order
    single: str = ""  # an operation that is sent once, whatever `requests` is

    def count(self, operation: str) -> int:
        return 1 if operation == self.single else self.requests


@dataclass(frozen=True)
class Case:
    name: str
    job: Callable[[int], Job]
    size: int = 0  # what `job` is given; it also runs with a tenth of that
    unit: str = ""


def orders(count: int) -> list[Json]:
    rng = random.Random(1)
    return [order(rng, index) for index in range(1, count + 1)]


def shuffled(value: Any, rng: random.Random) -> Any:
    if isinstance(value, list):
        return [shuffled(element, rng) for element in value]
    if not isinstance(value, dict):
        return value
    return {name: shuffled(value[name], rng) for name in rng.sample(list(value), len(value))}


def with_lines(item: Json, count: int) -> Json:
    rng = random.Random(2)
    return item | {"Lines": {"L": [line(rng) for _ in range(count)]}}


def order_of_size(size: int) -> Json:
    """The usual order, or one with as many more lines as make it that long."""
    item = orders(1)[0]
    line_size = len(dump(with_lines(item, 100)["Lines"])) / 100
    return with_lines(item, 2 + max(0, round((size - len(dump(item))) / line_size)))


def page_of(items: list[Json]) -> Json:
    return {"Count": len(items), "Items": items, "ScannedCount": len(items)}


def get(way: str, item: Json) -> Job:
    return Job(way, [item], {"GetItem": {"Item": item}})


def write(way: str, item: Json, operation: str = "PutItem") -> Job:
    return Job(way, [item], {operation: {}})


def page(way: str, items: list[Json], operation: str = "Query") -> Job:
    return Job(way, items, {operation: page_of(items)})


def typed_twin(operation: str, request_size: int, reply_size: int) -> Job:
    """The typed get, put or page of orders that moves as many bytes as one request of `operation`."""
    usual = len(dump(orders(1)[0]))
    if operation == "GetItem" or reply_size < 2 * usual and operation.startswith(("Get", "Describe")):
        return get("order-get", order_of_size(reply_size - 9))
    if reply_size > request_size:
        return page("query", orders(round(reply_size / usual)))
    return write("order-put", order_of_size(request_size - 30))


def cart(index: int, lines: int = 2) -> Json:
    keys = {"pk": text("CUSTOMER#alice"), "sk": text(f"CART#{index:06}"), "_type": text("Cart")}
    return with_lines(keys | {"CustomerId": text("alice"), "Number": number(index), "Revision": number(7)}, lines)


def modify(way: str, lines: int) -> Job:
    item = cart(1, lines)
    return Job(way, [item], {"GetItem": {"Item": item}, "PutItem": {}}, writes_items=False)


def batch_get(count: int, way: str = "batch-get") -> Job:
    items = orders(count)
    reply = {"Responses": {"Orders": random.Random(3).sample(items, count)}, "UnprocessedKeys": {}}
    return Job(way, items, {"BatchGetItem": reply})


def batch_write(way: str, count: int) -> Job:
    return Job(way, orders(count), {"BatchWriteItem": {"UnprocessedItems": {}}}, count // 25, in_flight=8)


def transact_get(count: int) -> Job:
    items = orders(count)
    return Job("tx-get", items, {"TransactGetItems": {"Responses": [{"Item": item} for item in items]}})


def fan_out(partitions: int, items: int) -> Job:
    return replace(page("fan-out", orders(items)), requests=partitions, in_flight=8,
                   settings={"BENCH_PARTITIONS": partitions})


def changes(count: int) -> Job:
    items = orders(count)
    records = [{
        "awsRegion": "us-east-1",
        "dynamodb": {"ApproximateCreationDateTime": 1790000000 + index, "Keys": {"sk": item["sk"], "pk": item["pk"]},
                     "NewImage": item, "OldImage": item, "SequenceNumber": f"4421584500000000017{index:06}",
                     "SizeBytes": 590, "StreamViewType": "NEW_AND_OLD_IMAGES"},
        "eventID": f"{index:032x}", "eventName": "MODIFY", "eventSource": "aws:dynamodb", "eventVersion": "1.1",
    } for index, item in enumerate(items)]
    shard = {"ShardId": "shardId-00000001767225600000-0a1b2c3d",
             "SequenceNumberRange": {"StartingSequenceNumber": f"4421584500000000017{0:06}",
                                     "EndingSequenceNumber": f"4421584500000000017{count:06}"}}
    stream = {"StreamArn": "arn:aws:dynamodb:us-east-1:111122223333:table/Orders/stream/2026-01-01T00:00:00.000",
              "StreamStatus": "ENABLED", "StreamViewType": "NEW_AND_OLD_IMAGES", "TableName": "Orders",
              "Shards": [shard]}
    return Job("changes", items, {"DescribeStream": {"StreamDescription": stream},
                                  "GetShardIterator": {"ShardIterator": "A" * 400}, "GetRecords": {"Records": records}})


def row(columns: int) -> Json:
    """An item of the schema in wide/CMakeLists.txt."""
    rng = random.Random(4)
    makers: list[Callable[[], Json]] = [lambda: text("x" * rng.randrange(1, 30)), lambda: number(rng.getrandbits(40)),
                                        lambda: money(rng, 10000), lambda: {"BOOL": rng.random() < 0.5}]
    return dict(shuffled({"Id": text("a")} | {f"Column{i}": makers[i % 4]() for i in range(2, columns + 1)}, rng))


def with_unknown(count: int) -> Json:
    rng = random.Random(5)
    others = {f"Legacy{i}": line(rng) if i % 3 == 0 else text(f"value {i}") for i in range(count)}
    return dict(shuffled(orders(1)[0] | others, rng))


def note(alphabet: str, length: int) -> Json:
    return {"Id": text("a"), "Text": text("".join(random.Random(6).choices(alphabet, k=length)))}


def escaped(length: int) -> Json:
    return note('ab "\\\n\t\x01', length)


def non_ascii(length: int) -> Json:
    return note("aéж中語😀 ", length)


def blob(size: int) -> Json:
    return {"Id": text("a"), "Data": {"B": base64.b64encode(random.Random(7).randbytes(size)).decode()}}


def forest(depth: int) -> Json:
    node: Json = {}
    for level in range(depth):
        node = {"M": {"Name": text(f"level {level}")} | ({"Child": node} if node else {})}
    return {"Id": text("a"), "Trees": {"L": [node] * 20}}


def accounts(count: int) -> Job:
    stored = [{"Id": text(f"account-{i}"), "Name": text(f"Account holder number {i}")} for i in range(count)]
    defaults = {"Language": text("en"), "Credit": number(0), "Visits": number(1), "Active": {"BOOL": True},
                "Status": text("Pending")}
    return Job("account-scan", [item | defaults for item in stored], {"Scan": page_of(stored)})


def route(stops: int) -> Json:
    rng = random.Random(8)
    return {"Id": text("a"), "Stops": {"L": [text(f"Region{rng.randrange(1, 251)}") for _ in range(stops)]}}


def foreign_orders(count: int) -> list[Json]:
    """As other clients spell them: a time from Python's isoformat(), a bool as a number, and a key without padding."""
    return [item | {"PlacedAt": text(item["PlacedAt"]["S"][:26] + "+00:00"), "Paid": number(int(item["Paid"]["BOOL"])),
                    "sk": text(f"ORDER#{item['Number']['N']}")} for item in orders(count)]


def tickets(count: int) -> list[Json]:
    """In the forms that the schema declares. Every other one is in the index of open tickets."""
    def ticket(index: int) -> Json:
        due = f"2026-03-{index % 28 + 1:02}T12:34:56.{index + 1:06}+00:00"
        keys = {"openpk": text("OPEN"), "opensk": text(f"DUE#{due}")} if index % 2 == 0 else {}
        return keys | {"Id": text(f"01KJMSC8M0{index:016}"), "Open": {"BOOL": bool(keys)}, "Due": text(due),
                       "Created": number(1772000000000 + index), "Points": text(str(index)), "Owner": {"NULL": True}}
    return [ticket(index) for index in range(count)]


def backfill(count: int) -> Job:
    """Each account lacks the key of an index."""
    stored = [{"Id": text(f"account-{i}"), "Name": text(f"Account holder number {i}"), "Referrer": text(f"account-{i // 7}")}
              for i in range(count)]
    return Job("backfill", stored, {"Scan": page_of(stored), "UpdateItem": {}}, count, in_flight=2, single="Scan")


def with_option(variable: str, job: Job) -> Job:
    """For a client with the option that harness.h names so. A cache has 64 MB."""
    return replace(job, settings={variable: 64})


def both_ways(name: str, entity: str, make: Callable[[int], Json], size: int, unit: str) -> list[Case]:
    return [Case(f"{name}-get", lambda n: get(f"{entity.format(n)}-get", make(n)), size, unit),
            Case(f"{name}-put", lambda n: write(f"{entity.format(n)}-put", make(n)), size, unit)]


def one_order(name: str, way: str, operation: str = "GetItem") -> Case:
    item = orders(1)[0]
    return Case(name, lambda _: get(way, item) if operation == "GetItem" else write(way, item, operation))


def crowd(calls: int, connections: int) -> Job:
    return replace(get("order-get", orders(1)[0]), in_flight=calls, settings={"BENCH_CONNECTIONS": connections})


def encode(reply: Json, job: Job) -> bytes:
    return json.dumps(reply, separators=(",", ":")).encode() if job.ascii_only else dump(reply)


CASES = [
    one_order("update", "update", "UpdateItem"),
    Case("update-many", lambda n: write("update-lines", with_lines(orders(1)[0], n), "UpdateItem"), 100, "actions"),
    one_order("delete", "delete", "DeleteItem"),
    Case("modify", lambda n: modify("modify", n), 50, "lines"),
    Case("modify-one-key", lambda n: modify("modify-one-key", n), 50, "lines"),
    one_order("exactly-once", "exactly-once", "TransactWriteItems"),
    Case("batch-get", batch_get, 100, "keys"),
    Case("batch-put", lambda n: batch_write("batch-put", n), 2500, "items"),
    Case("bulk-writer", lambda n: batch_write("writer", n), 2500, "items"),
    Case("batch-put-paced", lambda n: batch_write("batch-put-paced", n), 2500, "items"),
    Case("transact-get", transact_get, 100, "steps"),
    Case("transact-put", lambda n: Job("tx-put", orders(n), {"TransactWriteItems": {}}), 100, "steps"),
    Case("scan", lambda n: page("order-scan", orders(n), "Scan"), 1000, "items"),
    Case("parallel-scan", lambda n: replace(page("parallel-scan", orders(n // 8), "Scan"), requests=8, in_flight=8),
         800, "items"),
    Case("mixed", lambda n: page("mixed", [cart(i, 5) for i in range(n // 2)] + orders(n // 2)), 1000, "items"),
    Case("fan-out", lambda n: fan_out(8, n // 8), 800, "items"),
    Case("fan-out-many", lambda n: fan_out(n, 10), 1000, "partitions"),
    Case("stream", changes, 500, "records"),
    one_order("model-free-get", "item-get"),
    one_order("model-free-put", "item-put", "PutItem"),
    Case("model-free-query", lambda n: page("item-query", orders(n)), 1000, "items"),
    Case("partiql", lambda n: page("execute", orders(n), "ExecuteStatement"), 1000, "items"),
    one_order("raw", "raw"),
    one_order("futures", "futures"),
    one_order("futures-4-threads", "futures-4-threads"),
    one_order("futures-64-threads", "futures-64-threads"),
    one_order("other-loop", "other-loop"),
    one_order("traced", "traced"),
    Case("coalesced", lambda n: replace(with_option("BENCH_COALESCE", batch_get(n, "gets")), in_flight=1), 100, "gets"),
    Case("cached-get", lambda _: with_option("BENCH_CACHE_MB", get("cached-get", orders(1)[0]))),
    Case("cached-batch-get", lambda n: with_option("BENCH_CACHE_MB", batch_get(n, "cached-batch-get")), 100, "keys"),
    Case("put-with-cache", lambda _: with_option("BENCH_CACHE_MB", write("order-put", orders(1)[0]))),
    Case("batch-put-with-cache", lambda n: with_option("BENCH_CACHE_MB", batch_write("batch-put", n)), 2500, "items"),
    Case("compressed-query", lambda n: with_option("BENCH_COMPRESS", page("query", orders(n))), 1000, "items"),
    Case("compressed-batch-put", lambda n: with_option("BENCH_COMPRESS", batch_write("batch-put", n)), 2500, "items"),
    Case("lock", lambda _: Job("lock", [], {"UpdateItem": {}}, requests=2)),
    Case("backfill", backfill, 1000, "items"),
    Case("foreign-query", lambda n: page("query", foreign_orders(n)), 1000, "items"),
    Case("foreign-put", lambda _: write("order-put", foreign_orders(1)[0])),
    Case("declared-forms-scan", lambda n: page("ticket-scan", tickets(n), "Scan"), 1000, "items"),
    Case("declared-forms-put", lambda _: write("ticket-put", tickets(1)[0])),
    Case("shuffled", lambda n: page("query", shuffled(orders(n), random.Random(9))), 1000, "items"),
    *both_ways("attributes", "row{}", row, 200, "attributes"),
    *both_ways("unknown", "order", with_unknown, 200, "attributes"),
    *both_ways("escaped", "note", escaped, 50000, "characters"),
    *both_ways("non-ascii", "note", non_ascii, 50000, "characters"),
    Case("u-escapes-get", lambda n: replace(get("note-get", non_ascii(n)), ascii_only=True), 50000, "characters"),
    *both_ways("binary", "blob", blob, 400000, "bytes"),
    *both_ways("deep", "forest", forest, 30, "levels"),
    *both_ways("long-enum", "route", route, 1000, "values"),
    Case("defaults", accounts, 1000, "items"),
    Case("queued", lambda n: crowd(n, 128), 10000, "calls"),
    Case("connections", lambda n: crowd(n, n), 1000, "connections"),
]
