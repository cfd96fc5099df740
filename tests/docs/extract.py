"""extract.py PAGE FOLDER: writes a page's schemas, and its C as PAGE.inc. Prints the schemas as a CMake list."""
import sys
from pathlib import Path

from fenced import blocks, code_of

page, folder = map(Path, sys.argv[1:])


def write_if_changed(path: Path, content: str) -> None:
    if not path.exists() or path.read_text() != content:
        path.write_text(content)


text = page.read_text()
folder.mkdir(exist_ok=True)
schemas = {folder / block.file_name: block.body for block in blocks(text, "yaml") if block.file_name}
for path, body in schemas.items():
    write_if_changed(path, body)
includes = "".join(f'#include "{path.stem}.h"\n' for path in schemas)
write_if_changed(folder / f"{page.stem}.inc", includes + code_of(str(page), text, "c"))
print(*schemas, sep=";", end="")
