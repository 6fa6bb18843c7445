"""Gathers the C++ blocks of Markdown pages into one file for the compiler.

Usage: extract_snippets.py [--program] <output> <page>...

A page's blocks go in the namespace page_<name>, where snippet_names.h declares the names that they
take as given. Each becomes the body of a function, unless it starts with a definition.

With --program, the blocks instead follow each other in main, and take nothing as given.
"""

import re
import sys
from pathlib import Path

BLOCK = re.compile(r"^```cpp\n(.*?)^```", re.MULTILINE | re.DOTALL)
INCLUDE = re.compile(r"^#include .*$", re.MULTILINE)
DEFINITION = re.compile(r"(\s*//.*)*\s*(struct|class|template|__global__|int main)\b")

is_program = sys.argv[1] == "--program"
output, *pages = map(Path, sys.argv[2 if is_program else 1 :])

includes, bodies, statements = [], [], []
for page in pages:
    text = page.read_text(encoding="utf-8")
    bodies.append(f"namespace snippets::page_{page.stem.lower().replace('-', '_')} {{")
    for block in BLOCK.finditer(text):
        line = text.count("\n", 0, block.start(1)) + 1
        includes += INCLUDE.findall(block[1])
        code = INCLUDE.sub("", block[1])
        opening = "inline namespace" if DEFINITION.match(code) else "void"
        parameters = "()" if opening == "void" else ""
        statements.append(f'#line {line} "{page}"\n{code}')
        bodies.append(f"{opening} line_{line}{parameters} {{\n{statements[-1]}}}")
    bodies.append("}")

if is_program:
    lines = [*dict.fromkeys(includes), "int main() {", *statements, "}"]
else:
    lines = [*dict.fromkeys(includes), '#include "snippet_names.h"', *bodies]
output.write_text("\n".join(lines) + "\n", encoding="utf-8")
