"""Gathers the C++ blocks of Markdown pages into one file for the compiler.

Usage: extract_snippets.py <output> <page>...

A page's blocks go in the namespace page_<name>, where snippet_names.h declares the names that they
take as given. Each becomes the body of a function, unless it starts with a definition.
"""

import re
import sys
from pathlib import Path

BLOCK = re.compile(r"^```cpp\n(.*?)^```", re.MULTILINE | re.DOTALL)
INCLUDE = re.compile(r"^#include .*$", re.MULTILINE)
DEFINITION = re.compile(r"(\s*//.*)*\s*(struct|class|template|__global__|int main)\b")

includes, bodies = [], []
for page in map(Path, sys.argv[2:]):
    text = page.read_text(encoding="utf-8")
    bodies.append(f"namespace snippets::page_{page.stem.lower().replace('-', '_')} {{")
    for block in BLOCK.finditer(text):
        line = text.count("\n", 0, block.start(1)) + 1
        includes += INCLUDE.findall(block[1])
        code = INCLUDE.sub("", block[1])
        opening = "inline namespace" if DEFINITION.match(code) else "void"
        parameters = "()" if opening == "void" else ""
        bodies.append(f'{opening} line_{line}{parameters} {{\n#line {line} "{page}"\n{code}}}')
    bodies.append("}")

lines = [*dict.fromkeys(includes), '#include "snippet_names.h"', *bodies]
Path(sys.argv[1]).write_text("\n".join(lines) + "\n", encoding="utf-8")
