"""boto3 creates and searches a vector index of dynaloop-fake, and the fake refuses what the service would.

    vectors.py PROGRAM
"""

import sys
from collections.abc import Callable
from typing import Any

from botocore.exceptions import ClientError
from streams import connect, serve

INDEX = {"IndexName": "near", "VectorAttribute": {"AttributeName": "v"}, "Dimensions": 2,
         "DistanceFunction": "EUCLIDEAN", "Projection": {"ProjectionType": "KEYS_ONLY"},
         "SearchSchema": [{"AttributeName": "h", "SearchSchemaElementType": "HASH"},
                          {"AttributeName": "f", "SearchSchemaElementType": "INLINE_FILTER"}]}
TABLE = {"TableName": "notes", "BillingMode": "PAY_PER_REQUEST", "VectorIndexes": [INDEX],
         "KeySchema": [{"AttributeName": "pk", "KeyType": "HASH"}],
         "AttributeDefinitions": [{"AttributeName": name, "AttributeType": "S"} for name in ("pk", "h", "f")]}
UNITS = {"BillingMode": "PROVISIONED", "ProvisionedThroughput": {"ReadCapacityUnits": 1, "WriteCapacityUnits": 1}}
A = {"S": "a"}


def numbers(*values: Any) -> list[Any]:
    return [{"N": str(value)} for value in values]


def refused(part: str, call: Callable[..., Any], **request: Any) -> None:
    try:
        call(**request)
    except ClientError as error:
        assert error.response["Error"]["Code"] == "ValidationException" and part in str(error), error
    else:
        raise AssertionError(f"accepted: {request}")


def check(url: str) -> None:
    db = connect("dynamodb", url)
    refused("PAY_PER_REQUEST", db.create_table, **TABLE | UNITS)
    refused("not defined", db.create_table, **TABLE | {"AttributeDefinitions": TABLE["AttributeDefinitions"][:2]})
    for part, indexes in {"limit of 5": [INDEX | {"IndexName": f"near{i}"} for i in range(6)],
                          "Duplicate index": [INDEX, INDEX],
                          "same Dimensions": [INDEX, INDEX | {"IndexName": "far", "Dimensions": 3}]}.items():
        refused(part, db.create_table, **TABLE | {"VectorIndexes": indexes})
    db.create_table(**TABLE)
    refused("PAY_PER_REQUEST", db.update_table, TableName="notes", **UNITS)

    def put(name: str, **attributes: Any) -> None:
        db.put_item(TableName="notes", Item={"pk": {"S": name}, "h": A, "text": A} | attributes)

    put("far", v={"L": numbers(3, 4)}, f=A)
    put("near", v={"L": numbers(0, 0.5)})
    put("none")
    refused("Invalid size", put, name="x", v={"L": numbers(1)})
    refused("32-bit", put, name="x", v={"L": numbers(1, "1E39")})
    refused("32-bit", put, name="x", v={"NS": ["1", "2"]})
    refused("Type mismatch", put, name="x", f={"N": "1"})

    def update(expression: str, **values: Any) -> None:
        given = {"ExpressionAttributeValues": {f":{name}": value for name, value in values.items()}} if values else {}
        db.update_item(TableName="notes", Key={"pk": {"S": "far"}}, UpdateExpression=expression, **given)

    update("SET v = list_append(:x, :y)", x={"L": numbers(3)}, y={"L": numbers(4)})
    refused("Actual: 3", update, expression="SET v = list_append(v, :x)", x={"L": numbers(5)})
    refused("Actual: 1", update, expression="SET v = :x", x={"L": numbers(5)})
    refused("Actual: 1", update, expression="REMOVE v[0]")
    refused("Type mismatch", update, expression="SET f = :x", x={"N": "1"})
    (described,) = db.describe_table(TableName="notes")["Table"]["VectorIndexes"]
    assert described.items() >= (INDEX | {"IndexStatus": "ACTIVE", "ItemCount": 2}).items(), described

    def search(condition: str = "h = :a", **more: Any) -> list[Any]:
        return db.search_vectors(**{
            "TableName": "notes", "IndexName": "near", "SearchVector": numbers(0, 0), "TopK": 5,
            "SearchConditionExpression": condition, "ExpressionAttributeValues": {":a": A}} | more)["SearchResults"]

    assert search() == [{"Item": {"pk": {"S": "near"}, "h": A}, "Score": 0.5},
                        {"Item": {"pk": {"S": "far"}, "h": A, "f": A}, "Score": 5}]
    assert search("h = :a AND f = :a", ProjectionExpression="v") == [{"Item": {"v": {"L": numbers(3, 4)}}, "Score": 5}]
    for part, condition in {"must give the HASH": "f = :a", "comparator": "h > :a", "operator": "h = :a OR f = :a",
                            "Invalid attribute: pk": "h = :a AND pk = :a", "top-level": "h = :a AND f.g = :a"}.items():
        refused(part, search, condition=condition)
    refused("3 dimensions", search, SearchVector=numbers(1, 2, 3))
    refused("32-bit", search, SearchVector=[A, A])
    refused("100", search, TopK=101)
    refused("does not project", search, ProjectionExpression="other_name")
    refused("specified index", search, IndexName="far")
    refused("Only SearchVectors", db.scan, TableName="notes", IndexName="near")
    refused("Only SearchVectors", db.execute_statement, Statement='SELECT * FROM "notes"."near"')


if __name__ == "__main__":
    serve(sys.argv[1], check)
