"""The fenced blocks of the manual's pages."""
import re
from collections.abc import Iterator
from typing import NamedTuple


class Block(NamedTuple):
    language: str
    line: int  # of the body's first line
    body: str

    @property
    def file_name(self) -> str | None:
        """The file that the block is, if its first line is a comment with that name alone."""
        named = re.match(r"(?:# |/\* )(\w+\.\w+)(?: \*/)?\n", self.body)
        return named[1] if named else None


def blocks(text: str, *languages: str) -> Iterator[Block]:
    for found in re.finditer(r"^```(\w*)\n(.*?)^```", text, re.M | re.S):
        if found[1] in languages:
            yield Block(found[1], text.count("\n", 0, found.start(2)) + 1, found[2])


def code_of(page: str, text: str, language: str) -> str:
    """The page's blocks that are not files of their own, joined so that diagnostics point into the page."""
    return "".join(f'#line {block.line} "{page}"\n{block.body}' for block in blocks(text, language) if not block.file_name)
