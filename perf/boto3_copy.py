"""What a user would write without dynaloop: an export and an import on boto3, with a process for each part.

It takes boto3's cheapest way: the low-level client, which converts no values, and the fastest level of gzip.

    boto3_copy.py export|replace|import ENDPOINT TABLE FOLDER
"""
import gzip
import itertools
import json
import multiprocessing
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import boto3

PARTS = 8


def part_file(folder: str, part: int) -> Path:
    return Path(folder) / f"{part}.json.gz"


def items_in(folder: str, part: int) -> Iterator[dict[str, Any]]:
    with gzip.open(part_file(folder, part), "rt") as file:
        for line in file:
            yield json.loads(line)["Item"]


def run_part(command: str, endpoint: str, table: str, folder: str, part: int) -> None:
    client = boto3.client("dynamodb", endpoint_url=endpoint)
    if command == "export":
        with gzip.open(part_file(folder, part), "wt", compresslevel=1) as file:
            for page in client.get_paginator("scan").paginate(TableName=table, Segment=part, TotalSegments=PARTS):
                file.writelines(json.dumps({"Item": item}, separators=(",", ":")) + "\n" for item in page["Items"])
        return
    items = items_in(folder, part)
    if command == "import":
        for item in items:
            client.put_item(TableName=table, Item=item, ConditionExpression="attribute_not_exists(pk)")
        return
    while batch := [{"PutRequest": {"Item": item}} for item in itertools.islice(items, 25)]:
        pending = {table: batch}
        while pending:
            pending = client.batch_write_item(RequestItems=pending)["UnprocessedItems"]


if __name__ == "__main__":
    with multiprocessing.get_context("fork").Pool(PARTS) as pool:
        pool.starmap(run_part, [(*sys.argv[1:], part) for part in range(PARTS)])
        pool.close()
        pool.join()
