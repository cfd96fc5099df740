"""Checks requests against the models of DynamoDB and its Streams in botocore. Nothing is sent.

Usage: sdk_model.py OPERATIONS REQUESTS, each with one a line
"""
import json
import re
import sys
from typing import Any

from botocore.exceptions import ParamValidationError
from botocore.model import Shape
from botocore.session import get_session
from botocore.validate import validate_parameters

MODELS = [get_session().get_service_model(service) for service in ("dynamodb", "dynamodbstreams")]
OPERATIONS = {name: model.operation_model(name) for model in MODELS for name in model.operation_names}


def check_limits(value: Any, shape: Shape) -> None:
    """botocore's own validation checks names, types and least sizes, but not enums, patterns or greatest sizes."""
    kind, rules = shape.type_name, shape.metadata
    size = value if kind in ("integer", "long") else len(value) if kind in ("string", "list", "map") else 0
    if size > rules.get("max", size):
        raise ValueError(f"{size} is too much for a {shape.name}")
    if kind == "structure":
        for name, member in value.items():
            check_limits(member, shape.members[name])
    elif kind == "list":
        for element in value:
            check_limits(element, shape.member)
    elif kind == "map":
        for name, member in value.items():
            check_limits(name, shape.key)
            check_limits(member, shape.value)
    elif kind == "string" and (shape.enum and value not in shape.enum
                               or "pattern" in rules and not re.fullmatch(rules["pattern"], value)):
        raise ValueError(f"{value} is no {shape.name}")


def check(operation: str, text: str) -> None:
    shape = OPERATIONS[operation].input_shape
    request = json.loads(text)
    try:
        validate_parameters(request, shape)
        check_limits(request, shape)
    except (ParamValidationError, ValueError) as error:
        sys.exit(f"{operation} {text[:2000]}\n{error}")


def main(operations: str, requests: str) -> None:
    for operation, text in zip(operations.splitlines(), requests.splitlines(), strict=True):
        check(operation, text)


if __name__ == "__main__":
    main(*sys.argv[1:])
