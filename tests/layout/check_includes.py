"""Checks that includes point one way, that only src/loop and above touch libuv, and that folders stay small."""
import re
import sys
from collections import Counter
from pathlib import Path

MAX_SOURCES_A_FOLDER = 25

# What each folder may include besides itself and <dynaloop/...>. Each also inherits what those may include.
USES = {
    "src/core": [],
    "src/codec/json": ["src/core"],
    "src/codec/value": ["src/codec/json"],
    "src/codec/record": ["src/codec/value"],
    "src/codec/expr": ["src/codec/record"],
    "src/codec/command": ["src/codec/expr"],
    "src/codec/query": ["src/codec/command"],
    "src/codec/admin": ["src/codec/command"],
    "src/codec/lease": ["src/codec/command"],
    "src/codec/streams": ["src/codec/admin", "src/codec/lease"],
    "src/loop": ["src/codec/query", "src/codec/streams"],
    "src/export": ["src/loop"],
    "src/fake/program": ["src/fake", "src/export", "gen"],
    "src/fake": ["src/loop"],
    "gen": ["src/core"],
    "src/cli": ["src/fake", "src/export", "gen"],
    "include": [],
}

# Libraries that only some folders may include.
CONFINED = {
    "simdjson.h": ("src/codec/json",),
    "zlib.h": ("src/export",),
    "uv.h": ("src/loop", "src/export", "src/fake", "src/fake/program", "src/cli", "include"),
    "llhttp.h": ("src/loop", "src/fake"),
    "yaml.h": ("gen",),
}


def layer_of(path):
    return next((layer for layer in USES if f"{path}/".startswith(f"{layer}/")), None)


def allowed(layer):
    return {layer, "include"}.union(*(allowed(used) for used in USES[layer]))


def problems_of(root, file):
    name = file.relative_to(root)
    layer = layer_of(name)
    if not layer:
        yield f"{name}: its folder has no place in the order of layers"
        return
    text = file.read_text()
    if not text.startswith("/*"):
        yield f"{name}: does not open with a comment on its job"
    for included in re.findall(r'^\s*#\s*include\s*["<](.+)[">]', text, re.M):
        if not layer.startswith(CONFINED.get(included, "")):
            yield f"{name}: {layer} may not include {included}"
        places = [folder / included for folder in (file.parent, root / "src", root / "gen")]
        found = next((place.resolve().relative_to(root) for place in places if place.is_file()), None)
        if found and layer_of(found) not in allowed(layer):
            yield f"{name}: {layer} may not include {found}"


def main():
    root = Path(sys.argv[1]).resolve()
    files = [file for top in ("src", "gen", "include") for file in (root / top).rglob("*")
             if file.suffix in (".c", ".h", ".cpp", ".hpp")]
    assert files
    problems = [problem for file in sorted(files) for problem in problems_of(root, file)]
    sources = Counter(file.parent.relative_to(root) for file in files if file.suffix in (".c", ".cpp"))
    problems += [f"{folder}: {count} sources" for folder, count in sources.items() if count > MAX_SOURCES_A_FOLDER]
    sys.exit("\n".join(problems) or 0)


main()
