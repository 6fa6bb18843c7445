"""Fails if a public class, concept, enum, function, alias or constant has no doc comment.

Usage: check_reference.py <folder of Doxygen's XML>

Doxygen's own check would ask for a comment on every overload. Here overloads share one. Members of
classes are not checked, since most are the standard ones of a container.
"""

import sys
from pathlib import Path
from xml.etree import ElementTree


def has_comment(element):
    parts = (element.find("briefdescription"), element.find("detaileddescription"))
    return any("".join(part.itertext()).strip() for part in parts)


def compound(folder, name):
    return ElementTree.parse(folder / f"{name}.xml").find("compounddef")


folder = Path(sys.argv[1])
elements = []
for path in folder.glob("namespacespla*.xml"):
    scope = compound(folder, path.stem)
    prefix = scope.findtext("compoundname")
    elements += [(f"{prefix}::{m.findtext('name')}", m) for m in scope.iter("memberdef")]
    elements += [(c.text, compound(folder, c.get("refid"))) for c in scope.iter("innerclass")]
for path in folder.glob("conceptspla*.xml"):
    concept = compound(folder, path.stem)
    elements.append((concept.findtext("compoundname"), concept))

# A specialisation counts as its template.
public = [(name.split("<")[0], element) for name, element in elements if "::detail::" not in name]
names = {name for name, _ in public}
documented = {name for name, element in public if has_comment(element)}

if not names:
    sys.exit(f"{sys.argv[1]} describes no names")
if missing := sorted(names - documented):
    sys.exit("\n".join(f"{name} has no doc comment" for name in missing))
print(f"All {len(names)} public names have doc comments.")
