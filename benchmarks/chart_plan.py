#!/usr/bin/env python3
"""Runs the plan benchmark, and writes its results as plan.csv and as the chart plan.svg."""

from __future__ import annotations

import argparse
import csv
import math
import statistics
import subprocess
import sys
import xml.etree.ElementTree as ET
from pathlib import Path

Row = dict[str, str]

REPEATED_ENTRIES = 50_000_000
GROUPS = {
    "generated": "Generated matrices",
    "repeated": "Real matrices, repeated along the diagonal to 50 million entries",
}
PRECISIONS = {"64": ("double", "#1f5fa8"), "32": ("float", "#e08a1e")}
WIDTH = 820
BARS_LEFT = 190
BARS_WIDTH = 400
FLOOR_RIGHT = 700
PAYBACK_RIGHT = 805
BAR = 12


class Chart:
    """A bar for each matrix and precision, drawn from the top down."""

    def __init__(self, largest_speedup: float) -> None:
        self.svg = ET.Element(
            "svg", {"xmlns": "http://www.w3.org/2000/svg", "font-family": "sans-serif"}
        )
        self.add("rect", width="100%", height="100%", fill="white")
        self.scale = BARS_WIDTH / max(largest_speedup, 1)
        self.top = 10

    def add(self, tag: str, **attributes: object) -> ET.Element:
        texts = {name.replace("_", "-"): str(value) for name, value in attributes.items()}
        return ET.SubElement(self.svg, tag, texts)

    def text(self, x: float, y: int, words: str, size: int = 11, **attributes: object) -> None:
        self.add("text", x=round(x), y=y, font_size=size, **attributes).text = words

    def title(self) -> None:
        self.text(10, 24, "Speed of a planned multiply over cuSPARSE's best CSR algorithm", 15)
        for x, lines in (
            (FLOOR_RIGHT, ("Share of the", "memory floor")),
            (PAYBACK_RIGHT, ("Multiplies until", "the plan pays")),
        ):
            for line, words in enumerate(lines):
                self.text(x, 20 + 13 * line, words, text_anchor="end")
        self.top = 40

    def bar(self, row: Row) -> None:
        length = round(self.scale * float(row["speedup"]))
        colour = PRECISIONS[row["bits"]][1]
        self.add("rect", x=BARS_LEFT, y=self.top, width=length, height=BAR - 1, fill=colour)
        self.top += BAR
        payback = float(row["pays_after"])
        base = self.top - 2
        self.text(BARS_LEFT + length + 4, base, f"{float(row['speedup']):.2f}x")
        self.text(FLOOR_RIGHT, base, f"{float(row['floor_share']):.0%}", text_anchor="end")
        self.text(
            PAYBACK_RIGHT,
            base,
            f"{payback:.0f}" if math.isfinite(payback) else "never",
            text_anchor="end",
        )

    def group(self, heading: str, rows: list[Row]) -> None:
        self.text(10, self.top + 16, heading, 12, font_weight="bold")
        for place, (bits, (precision, colour)) in enumerate(PRECISIONS.items()):
            speedups = [float(row["speedup"]) for row in rows if row["bits"] == bits]
            words = f"{precision}: geometric mean {statistics.geometric_mean(speedups):.2f}x"
            self.text(BARS_LEFT + 210 * place, self.top + 32, words, 12, fill=colour)
        self.top += 40
        first = self.top
        for matrix in dict.fromkeys(row["matrix"] for row in rows):
            self.text(BARS_LEFT - 8, self.top + BAR + 3, matrix, 12, text_anchor="end")
            for row in rows:
                if row["matrix"] == matrix:
                    self.bar(row)
            self.top += 5
        even = round(BARS_LEFT + self.scale)
        self.add("path", d=f"M{even} {first - 3}V{self.top}", stroke="black", stroke_dasharray=3)

    def write(self, path: Path, machine: str) -> None:
        self.text(10, self.top + 18, f"The dashed line is cuSPARSE. {machine}.", fill="#555")
        self.svg.set("viewBox", f"0 0 {WIDTH} {self.top + 28}")
        self.svg.set("width", str(WIDTH))
        ET.indent(self.svg, space="")
        path.write_text(ET.tostring(self.svg, encoding="unicode") + "\n", encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benchmark", type=Path, help="the plan_device program")
    parser.add_argument("files", type=Path, nargs="*", help="Matrix Market files to time as well")
    parser.add_argument("--into", type=Path, default=Path(__file__).parent.parent / "docs")
    arguments = parser.parse_args()

    table = arguments.into / "plan.csv"
    options = [f"--csv={table}", f"--repeat-to={REPEATED_ENTRIES}", "--"]
    run = subprocess.run(
        [arguments.benchmark.absolute(), *options, *arguments.files],
        stdout=subprocess.PIPE,
        text=True,
        check=False,
    )
    print(run.stdout, end="")
    if run.returncode != 0:
        sys.exit(run.returncode)
    with table.open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    chart = Chart(max(float(row["speedup"]) for row in rows))
    chart.title()
    for group, heading in GROUPS.items():
        if members := [row for row in rows if row["group"] == group]:
            chart.group(heading, members)
    chart.write(arguments.into / "plan.svg", machine=run.stdout.splitlines()[0])


if __name__ == "__main__":
    main()
