"""Reads a page of the manual: its blocks of code, its links and its anchors.

Comments just before a block, which readers do not see, tell the test about it:

    <!-- not run: REASON -->         it is neither run nor compiled
    <!-- exits: N -->                its last command ends with this code
    <!-- output varies: REASON -->   what it shows as output is not compared
    <!-- file: NAME -->              it is saved under this name, for the commands after it
    <!-- from: PATH -->              it is an excerpt of this file
"""

import re
from dataclasses import dataclass, field
from pathlib import Path

from markdown_it import MarkdownIt

MARKS = ["not run", "exits", "output varies", "file", "from"]


@dataclass
class Block:
    line: int
    language: str
    text: str
    marks: dict = field(default_factory=dict)


class Page:
    def __init__(self, path):
        self.path = Path(path)
        self.blocks, self.links, self.anchors = [], [], set()
        tokens = MarkdownIt("commonmark").enable("table").parse(self.path.read_text())
        marks, line = {}, 0
        for before, token in zip([None, *tokens], tokens, strict=False):
            line = token.map[0] + 1 if token.map else line
            if token.type == "html_block":
                marks.update(re.findall(rf"<!-- ({'|'.join(MARKS)}): (.+?) -->", token.content))
                continue
            if token.type in ("fence", "code_block"):
                language = token.info if token.type == "fence" else "indented"
                self.blocks.append(Block(line, language, token.content, marks))
            marks = {}
            if token.type == "inline":
                self.read_inline(token, line, before.type == "heading_open")

    def read_inline(self, token, line, is_heading):
        for child in token.children:
            if child.type == "link_open":
                self.links.append((line, child.attrs["href"]))
            elif child.type == "code_inline" and re.match(r"mtlc-\S+ .*examples/", child.content):
                self.blocks.append(Block(line, "sh", child.content + "\n"))
        if is_heading:
            # As GitHub makes them.
            title = "".join(child.content for child in token.children).lower()
            self.anchors.add(re.sub(r"[^\w\- ]", "", title).replace(" ", "-"))
