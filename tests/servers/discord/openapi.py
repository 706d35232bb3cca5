"""Checks requests against Discord's OpenAPI description, where a copy lies beside the project."""

import json
from functools import cache, lru_cache
from pathlib import Path

DESCRIPTION = Path(__file__).resolve().parents[4] / "shared" / "data" / "discord" / "openapi.json"

# The description leaves these bodies as unions, of which one member lets nearly anything through.
NARROWED = {("POST", "/webhooks/{webhook_id}/{webhook_token}"): "IncomingWebhookRequestPartial"}
BOOLEANS = {"true": True, "True": True, "1": True, "false": False, "False": False, "0": False}


def problems(request):
    if not DESCRIPTION.exists():
        return []
    operation = _operation(request.method, request.route)
    if operation is None:
        return ["the description has no such path and method"]
    parameters, _ = operation
    found = []
    for name, value in (request.ids | request.query).items():
        if name in parameters:
            found += [f"{name}: fails {error.validator}" for error in _check_parameter(parameters[name], value)]
        else:
            found.append(f"unknown parameter {name}")
    if request.body is not None:
        found += _body_problems(request.method, request.route, json.dumps(request.body))
    return found


def described(name):
    return _description()["components"]["schemas"][name]


def _check_parameter(validator, text):
    match validator.schema.get("type"):
        case "integer" if text.isdigit():
            return validator.iter_errors(int(text))
        case "boolean":
            return validator.iter_errors(BOOLEANS.get(text, text))
    return validator.iter_errors(text)


@lru_cache(maxsize=64)  # every scenario registers the same commands, and checking those is slow
def _body_problems(method, route, text):
    _, validator = _operation(method, route)
    if validator is None:
        return ["takes no body"]
    body = json.loads(text)
    found = [f"{error.json_path}: fails {error.validator}" for error in validator.iter_errors(body)]
    if known := validator.schema.get("properties"):
        found += [f"unknown field {name}" for name in body if name not in known]
    return found


@cache
def _operation(method, route):
    from jsonschema import Draft202012Validator

    path = _description()["paths"].get(route, {})
    operation = path.get(method.lower())
    if operation is None:
        return None
    declared = [*path.get("parameters", ()), *operation.get("parameters", ())]
    parameters = {each["name"]: Draft202012Validator(_inlined(each["schema"])) for each in declared}
    schema = operation.get("requestBody", {}).get("content", {}).get("application/json", {}).get("schema")
    if (method, route) in NARROWED:
        schema = {"$ref": NARROWED[method, route]}
    return parameters, schema and Draft202012Validator(_inlined(schema))


def _inlined(schema):
    """Following references is most of what validation costs, so it is done once."""
    if isinstance(schema, list):
        return [_inlined(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    rest = {key: _inlined(value) for key, value in schema.items() if key != "$ref"}
    if "$ref" not in schema:
        return rest
    named = _component(schema["$ref"].rpartition("/")[2])
    return {"allOf": [named, rest]} if rest else named


@cache
def _component(name):
    return _inlined(described(name))


@cache
def _description():
    return json.loads(DESCRIPTION.read_bytes())
