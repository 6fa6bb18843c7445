"""The command spla-solve."""

import os
import sys
from pathlib import Path


def main() -> None:
    os.execv(Path(__file__).parent / "bin" / "spla-solve", ["spla-solve", *sys.argv[1:]])
