"""check_docs.py ROOT GENERATOR CC CXX [FLAG...]: compiles the code in the manual and follows its links."""
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from fenced import blocks, code_of

root, generator, cc, cxx, *flags = Path(sys.argv[1]), *sys.argv[2:]
PRELUDE = "".join(f"#include <{name}.h>\n" for name in ("dynaloop", "dynaloop/testing", "uv", "stdio", "stdlib"))
CLANG = shutil.which("clang++")
WARNINGS = ["-Wall", "-Wextra", "-Werror", "-Wno-unused-function", "-Wno-unused-parameter", "-Wno-unused-variable"]
LANGUAGES = {"c": [cc, "-xc", "-std=gnu11"], "cpp": [cxx, "-xc++", "-std=c++20", "-Wno-missing-field-initializers"]}


def generate(text: str, folder: Path) -> list[str]:
    """Generates the page's schemas, or else the shop's, and returns the headers' names."""
    for block in blocks(text, "yaml"):
        if block.file_name:
            (folder / block.file_name).write_text(block.body)
    schemas = sorted(folder.glob("*.yaml")) or [root / "tests/schemas/shop.yaml"]
    for schema in schemas:
        subprocess.run([generator, schema, "-o", folder], check=True)
    return [schema.stem + ".h" for schema in schemas]


def compiles(page: Path, text: str, folder: Path) -> bool:
    includes = "".join(f'#include "{header}"\n' for header in generate(text, folder))
    for language, compiler in LANGUAGES.items():
        code = code_of(str(page), text, language)
        command = [*compiler, *WARNINGS, *flags, f"-I{root}/include", f"-I{folder}", "-fsyntax-only", "-"]
        if code and subprocess.run(command, input=PRELUDE + includes + code, text=True).returncode:
            return False
    return True


def options_are_in_order(text: str, page: Path, folder: Path) -> bool:
    """C++ takes designated initializers only in the order of their struct, and its users copy the C examples."""
    code = code_of(str(page), text, "c")
    if not CLANG or not re.search(r"\.\w+ = [^;]*,\s*(/\*.*\*/\s*)?\.\w+", code):
        return True
    includes = "".join(f'#include "{header.name}"\n' for header in sorted(folder.glob("*.h")))
    command = [CLANG, "-xc++", "-std=c++17", "-ferror-limit=0", *flags, f"-I{root}/include", f"-I{folder}", "-fsyntax-only", "-"]
    said = subprocess.run(command, input=PRELUDE + includes + code, text=True, capture_output=True).stderr
    wrong = [line for line in said.splitlines() if "-Wreorder-init-list" in line]
    print(*wrong, sep="\n", end="\n" if wrong else "")
    return not wrong


def anchors(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links_hold(page: Path, text: str) -> bool:
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", text, flags=re.S)
    broken = []
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{path}#{anchor}")
    if broken:
        print(f"{page}: broken links: {', '.join(broken)}")
    return not broken


failed = []
pages = sorted([*root.glob("*.md"), *root.glob("docs/*.md")])
for page in pages:
    text = page.read_text()
    with tempfile.TemporaryDirectory() as scratch:
        try:
            good = compiles(page, text, Path(scratch)) and options_are_in_order(text, page, Path(scratch))
        except subprocess.CalledProcessError:
            good = False
    if not (links_hold(page, text) and good):
        failed.append(page.name)
print(f"{len(pages)} pages checked; failed: {', '.join(failed) or 'none'}")
sys.exit(bool(failed))
