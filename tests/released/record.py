"""Lists what a release offers: run it in a checkout of that release, and keep its output as `names-COMMIT.json`."""

import ast
import inspect
import json
import sys
from importlib import import_module
from pathlib import Path

PACKAGES = ("adapters", "bot", "storage", "panel_agents", "souls")


def arguments(function):
    """Each as it is written in a signature: `*` before one that must be named, `=` after one that may be left out."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:  # an exception with no __init__ of its own
        return None
    marks = {"KEYWORD_ONLY": "*", "VAR_POSITIONAL": "...", "VAR_KEYWORD": "**"}
    return [f"{marks.get(p.kind.name, '')}{p.name}{'' if p.default is p.empty else '='}" for p in parameters]


def offered(module, body, prefix=""):
    for node in body:
        targets = node.targets if isinstance(node, ast.Assign) else [getattr(node, "target", node)]
        for target in (each for one in targets for each in getattr(one, "elts", [one])):
            name = getattr(target, "name", getattr(target, "id", "_"))
            if name.startswith("_") or not hasattr(module, name):
                continue
            value = getattr(module, name)
            is_defined = isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) and callable(value)
            yield prefix + name, arguments(value) if is_defined else None
            if isinstance(node, ast.ClassDef):
                yield from offered(value, node.body, f"{name}.")


if __name__ == "__main__":
    sys.path.insert(0, ".")
    lines = []
    for path in sorted(path for package in PACKAGES for path in Path(package).rglob("*.py")):
        if path.stem != "__main__":
            name = ".".join(path.with_suffix("").parts).removesuffix(".__init__")
            names = dict(offered(import_module(name), ast.parse(path.read_text("utf-8")).body))
            lines.append(f"{json.dumps(name)}: {json.dumps(names)}")
    sys.stdout.write("{\n" + ",\n".join(lines) + "\n}\n")
