"""The workloads: for each, the floor's request and the canned reply."""

import json
import random
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = dict[str, Any]


@dataclass(frozen=True)
class Workload:
    name: str
    operation: str
    request: Json
    reply: Json
    marker: str = ""  # tells its requests from others of the same operation; default: the table's name


def text(value: str) -> Json:
    return {"S": value}


def number(value: int | str) -> Json:
    return {"N": str(value)}


def dump(value: Json) -> bytes:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False).encode()


def money(rng: random.Random, below: int) -> Json:
    return number(f"{rng.randrange(1, below)}.{rng.randrange(10)}{rng.randrange(1, 10)}")


def line(rng: random.Random) -> Json:
    sku, quantity = f"SKU-{rng.randrange(10, 99999)}", rng.randrange(1, 15)
    return {"M": {"Price": money(rng, 300), "Sku": text(sku), "Quantity": number(quantity)}}


def order(rng: random.Random, index: int) -> Json:
    """About 558 bytes. Attributes come in a fixed order that is not the struct's; values and lengths vary."""
    streets = ["Main St", "Bahnhofstrasse", "Long Meadow Avenue"]
    return {
        "Total": money(rng, 2000),
        "sk": text(f"ORDER#{index:06}"),
        "Lines": {"L": [line(rng), line(rng)]},
        "_type": text("Order"),
        "Paid": {"BOOL": rng.random() < 0.7},
        "Status": text(rng.choice(["Pending", "Shipped", "Delivered", "Cancelled"])),
        "CustomerId": text("alice"),
        "ShipTo": {"M": {
            "Zip": text(str(rng.randrange(1000, 99999))),
            "Street": text(f"{rng.randrange(1, 999)} {rng.choice(streets)}"),
            "City": text(rng.choice(["Seattle", "Zürich", "Rome", "San Francisco"])),
        }},
        "pk": text("CUSTOMER#alice"),
        "Number": number(index),
        "Tags": {"SS": sorted(rng.sample(["gift", "priority", "fragile", "insured", "bulk"], 3))},
        "PlacedAt": text(f"2026-{rng.randrange(1, 13):02}-{rng.randrange(1, 29):02}"
                         f"T{rng.randrange(24):02}:34:56.7890000Z"),
    }


def purchase(rng: random.Random, index: int) -> Json:
    """389 bytes: strings of 41, 30, 5 and 3 characters, an integer, a decimal, a bool, a null, a set and a map."""
    item: Json = {
        "Amount": number(f"{rng.randrange(100, 1000)}.{rng.randrange(10)}{rng.randrange(1, 10)}"),
        "Reference": text(f"ORDER#2026-05-01T12:00:00#{index:04}"),
        "Note": {"NULL": True},
        "Tags": {"SS": ["gift", "priority", "fragile"]},
        "State": text("READY"),
        "Customer": text("USER#3f2b8c1e-7a4d-4e9b-b6c5-0d1e2f3a4b5c"),
        "Gift": {"BOOL": True},
        "ShipTo": {"M": {"Zip": text(str(rng.randrange(10000, 99999))), "Street": text("12 Main Street"),
                         "City": text("Seattle")}},
        "Currency": text("USD"),
        "Created": number(1777636800 + index),
    }
    street = item["ShipTo"]["M"]["Street"]
    street["S"] += "e" * (389 - len(dump(item)))
    assert len(dump(item)) == 389, len(dump(item))
    return item


def key_of(item: Json, names: tuple[str, str]) -> Json:
    return {name: item[name] for name in names}


def get_and_put(prefix: str, table: str, item: Json, keys: tuple[str, str]) -> list[Workload]:
    return [Workload(f"{prefix}get", "GetItem", {"TableName": table, "Key": key_of(item, keys)}, {"Item": item}),
            Workload(f"{prefix}put", "PutItem", {"TableName": table, "Item": item}, {})]


def query(name: str, table: str, items: list[Json], keys: tuple[str, str]) -> Workload:
    request = {"TableName": table, "KeyConditionExpression": f"{keys[0]} = :pk AND begins_with({keys[1]}, :sk)",
               "ExpressionAttributeValues": {":pk": items[0][keys[0]], ":sk": text("ORDER#")}}
    reply = {"Count": len(items), "Items": items, "LastEvaluatedKey": key_of(items[-1], (keys[1], keys[0])),
             "ScannedCount": len(items)}
    return Workload(name, "Query", request, reply)


def workloads() -> list[Workload]:
    rng = random.Random(1)
    orders = [order(rng, index) for index in range(1, 1901)]
    purchases = [purchase(rng, index) for index in range(1, 101)]
    order_keys, purchase_keys = ("pk", "sk"), ("Customer", "Reference")
    return [*get_and_put("", "Orders", orders[0], order_keys),
            query("q100", "Orders", orders[:100], order_keys),
            query("q1m", "OrdersBig", orders, order_keys),
            *get_and_put("small-", "Purchases", purchases[0], purchase_keys),
            query("small-q100", "Purchases", purchases, purchase_keys)]


def write(folder: Path) -> None:
    """Fills the folder that the canned server and the drivers run in."""
    folder.mkdir(parents=True, exist_ok=True)
    routes = ""
    for workload in workloads():
        (folder / f"{workload.name}.req").write_bytes(f"{workload.operation}\n".encode() + dump(workload.request))
        (folder / f"{workload.name}.json").write_bytes(dump(workload.reply))
        marker = workload.marker or json.dumps(workload.request["TableName"])
        routes += f"{workload.name} {workload.operation} {marker}\n"
    (folder / "routes.txt").write_text(routes)
    write_certificate(folder)


def write_certificate(folder: Path, key: tuple[str, ...] = ("rsa:2048",)) -> None:
    subprocess.run(["openssl", "req", "-x509", "-newkey", *key, "-nodes", "-days", "2", "-subj", "/CN=localhost",
                    "-addext", "subjectAltName=DNS:localhost,IP:127.0.0.1", "-keyout", "key.pem", "-out", "cert.pem"],
                   cwd=folder, check=True, capture_output=True)


if __name__ == "__main__":
    print(json.dumps(order(random.Random(1), 1), separators=(",", ":"), ensure_ascii=False))
