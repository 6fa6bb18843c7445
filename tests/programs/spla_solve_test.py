"""Runs spla-solve as a user would, and checks its answers by arithmetic of its own.

Usage: spla_solve_test.py <program> host|device [<class>...]
"""

import gzip
import json
import math
import os
import pty
import random
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

PROGRAM = str(Path(sys.argv[1]).resolve())
SPACE = sys.argv[2]
STORED = Path(__file__).resolve().parents[1] / "files"
SVG = "{http://www.w3.org/2000/svg}"
MIRRORS = {
    "symmetric": lambda value: value,
    "skew-symmetric": lambda value: -value,
    "hermitian": lambda value: value.conjugate(),
}


def read_lines(path):
    """The banner's last word, and the words of each line of numbers."""
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as file:
        symmetry = next(file).split()[-1].lower()
        return symmetry, [line.split() for line in file if line.strip() and line[0] != "%"]


def number(words):
    return complex(*map(float, words)) if words else 1


def read_matrix(path):
    symmetry, (size, *lines) = read_lines(path)
    entries = [(int(i) - 1, int(j) - 1, number(value)) for i, j, *value in lines]
    if symmetry != "general":
        entries += [(j, i, MIRRORS[symmetry](value)) for i, j, value in entries if i != j]
    return int(size[0]), int(size[1]), entries


def read_vector(path):
    return [number(words) for words in read_lines(path)[1][1:]]


def norm(vector):
    return math.hypot(*map(abs, vector))


def times(matrix, x):
    y = [0] * matrix[0]
    for i, j, value in matrix[2]:
        y[i] += value * x[j]
    return y


def residual(matrix, x, b, is_least_squares=False):
    r = [right - left for right, left in zip(b, times(matrix, x), strict=True)]
    if not is_least_squares:
        return norm(r) / norm(b)
    adjoint = (matrix[1], matrix[0], [(j, i, value.conjugate()) for i, j, value in matrix[2]])
    return norm(times(adjoint, r)) / norm(times(adjoint, b))


def tridiagonal(size, below, on, above):
    entries = [(i, i, on) for i in range(size) if on != 0]
    entries += [(i, i - 1, below) for i in range(1, size)]
    return size, size, entries + [(i - 1, i, above) for i in range(1, size)]


def diagonal(*values):
    return len(values), len(values), [(i, i, value) for i, value in enumerate(values)]


def rectangle(rows, cols, unit=1):
    draw = random.Random(rows)
    places = [(k % rows, k % cols) for k in range(max(rows, cols))]
    entries = [(draw.randrange(rows), draw.randrange(cols), unit) for _ in range(rows)]
    return rows, cols, entries + [(i, j, draw.uniform(4, 8)) for i, j in places]


def not_json(word):
    raise ValueError(f"{word} is not JSON")


class Case(unittest.TestCase):
    launcher = ()

    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="spla solve.")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.x = self.folder / "x.mtx"

    def write(self, matrix, name="A.mtx"):
        rows, cols, entries = matrix
        is_complex = any(isinstance(value, complex) for _, _, value in entries)
        lines = [f"%%MatrixMarket matrix coordinate {'complex' if is_complex else 'real'} general"]
        lines.append(f"{rows} {cols} {len(entries)}")
        for i, j, value in entries:
            lines.append(f"{i + 1} {j + 1} {value.real} {value.imag if is_complex else ''}")
        with (gzip.open if name.endswith(".gz") else open)(self.folder / name, "wt") as file:
            file.write("\n".join(lines) + "\n")
        return self.folder / name

    def write_vector(self, values):
        return self.write((len(values), 1, [(i, 0, v) for i, v in enumerate(values)]), "b.mtx")

    def launch(self, *arguments, stderr=subprocess.PIPE):
        command = [*self.launcher, PROGRAM, "--on", SPACE, *map(str, arguments)]
        environment = {**os.environ, "OMP_WAIT_POLICY": "passive"}
        return subprocess.run(
            command, stdout=subprocess.PIPE, stderr=stderr, cwd=self.folder, env=environment
        )

    def report(self, statuses, *arguments):
        done = self.launch("--json", *arguments)
        self.assertIn(done.returncode, statuses, done)
        self.assertEqual(done.stderr, b"")
        found = json.loads(done.stdout.decode(), parse_constant=not_json)
        if found["status"] != "help":
            names = ["converged", "unconverged", "bad_input"]
            self.assertEqual(found["status"], names[done.returncode])
        return found

    def solved(self, matrix, *arguments, b=None):
        """Checks the solution, and returns the report."""
        files = [self.write(matrix)] + ([self.write_vector(b)] if b else [])
        self.x.unlink(missing_ok=True)
        found = self.report([0], *files, "-o", self.x, *arguments)
        x, b = read_vector(self.x), b or [1] * matrix[0]
        self.assertEqual(found["space"], SPACE)
        self.assertLessEqual(residual(matrix, x, b, found["least_squares"]), 1.01e-8)
        self.assertAlmostEqual(found["relative_residual"], residual(matrix, x, b), 11)
        return found


def methods(found):
    return [f"{own['solver']}+{own['preconditioner']}" for own in found["attempts"]]


class Solving(Case):
    def test_the_choice_follows_the_matrix(self):
        for matrix, symmetry, first in [
            (tridiagonal(900, -1, 2, -1), "symmetric", "cholesky+none"),
            (tridiagonal(50, 1, -3, 1), "symmetric", "ldlt+none"),
            (tridiagonal(50, 1j, 3, -1j), "hermitian", "cholesky+none"),
            (tridiagonal(50, 1, 0, 1), "symmetric", "ldlt+none"),
            (tridiagonal(50, 1j, 3, 1j), "symmetric", "ldlt+none"),
            (tridiagonal(50, -1, 4, -2), "general", "lu+none"),
            (rectangle(60, 20), "general", "qr+none"),
            (rectangle(20, 60, 1j), "general", "qr+none"),
            (rectangle(3000, 1000), "general", "cgls+ldlt"),
        ]:
            with self.subTest(first=first, symmetry=symmetry):
                found = self.solved(matrix)
                self.assertEqual(methods(found), [first])
                self.assertEqual(found["matrix"]["symmetry"], symmetry)
                self.assertEqual(found["least_squares"], matrix[0] != matrix[1])
                self.assertLess(found["backward_error"], 1e-14)
                self.assertLess(found["error_estimate"], 1e-8)

    def test_every_solver_and_preconditioner(self):
        matrix = tridiagonal(40, -1 + 1j, 3, -1 - 1j)
        plain = self.solved(matrix, "-s", "cg", "-p", "none")["attempts"][0]["iterations"]
        for name in ["block-jacobi", "ilu0", "ic0", "gauss-seidel", "ainv", "amg"]:
            found = self.solved(matrix, "-s", "cg", "-p", name)
            self.assertLess(found["attempts"][0]["iterations"], plain, name)
        for name in ["cr", "minres", "ldlt", "lu", "lsqr", "cgls", "qr"]:
            self.assertEqual(self.solved(matrix, "-s", name)["attempts"][-1]["solver"], name)
        for pair in ["bicg+ilu0", "bicg+jacobi", "bicgstab+ainv", "gmres+norms"]:
            solver, helper = pair.split("+")
            found = self.solved(tridiagonal(40, -1, 4, -2), "-s", solver, "-p", helper)
            self.assertEqual(methods(found), [pair])

    def test_cholesky_solves_at_once_or_names_a_row(self):
        found = self.solved(tridiagonal(900, -1j, 2, 1j), "-s", "cholesky")
        self.assertEqual(methods(found), ["cholesky+none"])
        self.assertEqual(found["attempts"][0]["iterations"], 1)
        found = self.report([1], self.write(diagonal(1, -1, 2)), "-s", "cholesky")
        self.assertIn("of row 1 is not positive", found["attempts"][0]["error"])

    def test_a_choice_that_fails_is_followed_by_the_next(self):
        found = self.solved(tridiagonal(20, -1, 0, 1), "-s", "gmres")
        self.assertEqual(found["matrix"]["symmetry"], "skew-symmetric")
        self.assertEqual(found["matrix"]["diagonal"], {"positive": 0, "negative": 0, "zero": 20})
        self.assertEqual(
            [own["reason"] for own in found["attempts"]], ["setup_failed", "converged"]
        )
        found = self.solved(tridiagonal(20, 2, 1, 2))
        self.assertEqual(methods(found), ["cholesky+none", "ldlt+none"])
        found = self.solved(tridiagonal(20, 2, 1, 2), "-p", "none", b=[*range(-9, 11)])
        self.assertEqual(methods(found), ["cg+none", "cholesky+none", "minres+none"])
        self.assertEqual(found["attempts"][0]["reason"], "breakdown")

    def test_boundary_values_fixed_by_a_penalty(self):
        side = 30
        pairs = [(k, k - 1) for k in range(side * side) if k % side]
        pairs += [(k, k - side) for k in range(side, side * side)]
        entries = [(k, k, 1e30) for k in range(side)]
        for i, j in pairs:
            entries += [(i, i, 1), (j, j, 1), (i, j, -1), (j, i, -1)]
        b = [1e30] * side + [0] * (side * side - side)
        for arguments in [[], ["-s", "cg", "-p", "amg"]]:
            self.solved((len(b), len(b), entries), *arguments, b=b)
            self.assertLess(max(abs(element - 1) for element in read_vector(self.x)), 1e-6)

    def test_a_line_through_timestamps(self):
        entries = [(k, 0, 1) for k in range(3)] + [(k, 1, 1.7e9 + k) for k in range(3)]
        self.report([0], self.write((3, 2, entries)), self.write_vector([0, 1, 2]), "-o", self.x)
        for found, expected in zip(read_vector(self.x), [-1.7e9, 1], strict=True):
            self.assertAlmostEqual(found / expected, 1, 5)

    def test_right_sides_and_formats(self):
        self.solved(tridiagonal(3, -1, 2, -1), b=[1j, 2, 3 - 1j])
        self.solved(tridiagonal(3, -1, 2, -1), b=[1e170, 2e170, 0])
        self.report([0], self.write(diagonal(2, 4), "A.mtx.gz"), "-o", "x.mtx.gz")
        self.assertLess(
            residual(diagonal(2, 4), read_vector(self.folder / "x.mtx.gz"), [1, 1]), 1e-8
        )
        self.report([0], self.write(diagonal(2, 4)), self.write_vector([0, 0]), "-o", self.x)
        self.assertEqual(read_vector(self.x), [0, 0])
        self.report([0], self.write(diagonal()))

        packed = self.folder / "misnamed.mtx"
        packed.write_bytes(gzip.compress((STORED / "version1_row_major.spla").read_bytes()))
        self.report([0], packed, "-o", self.x)
        stored = (2, 3, [(0, 0, 1), (0, 2, 3), (1, 0, 4), (1, 1, 5), (1, 2, 0.5)])
        self.assertLess(residual(stored, read_vector(self.x), [1, 1]), 1e-7)

    def test_an_unconverged_solution_is_written_only_on_request(self):
        singular = diagonal(1, 0, 2)
        found = self.report([1], self.write(singular), "-o", self.x)
        self.assertFalse(self.x.exists())
        self.assertIn("inconsistent", found["notes"][0])
        found = self.report([1], "A.mtx", "-o", self.x, "--keep-unconverged")
        left = residual(singular, read_vector(self.x), [1, 1, 1])
        self.assertAlmostEqual(found["relative_residual"], left)
        self.assertAlmostEqual(left, math.sqrt(1 / 3))
        self.assertIn(b"NOT CONVERGED", self.launch("A.mtx").stdout)
        self.assertTrue(self.solved(singular, "-s", "lsqr")["least_squares"])
        self.assertTrue(self.solved(singular, b=[1, 0, 1])["singular"])

    def test_a_tolerance_that_is_given_must_be_met(self):
        self.report([1], self.write(tridiagonal(900, -1, 2.0001, -1)), "-t", "1e-17")
        self.report([0], "A.mtx", "-t", "1e-10")

    def test_progress_shows_only_on_a_terminal(self):
        arguments = [self.write(tridiagonal(200, -1, 2, -1)), "-p", "none"]
        done = self.launch(*arguments)
        self.assertEqual(done.stderr, b"")
        self.assertRegex(done.stdout, rb"(?s)200 x 200, 598 entries.*cg \+ none: .*Converged")
        screen, terminal = pty.openpty()
        self.launch(*arguments, stderr=terminal)
        os.close(terminal)
        self.assertIn(b"step 32,", os.read(screen, 4096))
        os.close(screen)


class Refusing(Case):
    def refused(self, words, *arguments):
        self.assertIn(words, self.report([2], *arguments)["error"])
        done = self.launch(*arguments)
        self.assertEqual(done.returncode, 2)
        self.assertIn(words.encode(), done.stderr)

    def test_options(self):
        self.write(diagonal(1, 2))
        self.refused("matrix")
        for option, value in [
            ("--solver", "magic"),
            ("--tolerance", "nan"),
            ("--tolerance", "1"),
            ("--limit", "-1"),
            ("--restart", "0"),
            ("--output", ""),
        ]:
            self.refused(option, "A.mtx", option, value)
        self.refused("does not go with lsqr", "A.mtx", "-s", "lsqr", "-p", "ilu0")
        self.refused("square", self.write(rectangle(3, 2)), "-s", "cg")
        self.refused("least squares", "A.mtx", "-p", "amg")
        self.assertIn("--solver", self.report([0], "--help")["help"])
        self.assertIn(b"--solver", self.launch("--help").stdout)

    def test_inputs(self):
        self.refused("missing.mtx", "missing.mtx")
        self.refused("directory", ".")
        self.refused("row 2, column 2", self.write(diagonal(1, math.nan)))
        self.refused("3 elements", self.write(diagonal(1, 2)), self.write_vector([1, 2, 3]))
        self.refused("element 1", "A.mtx", self.write_vector([math.inf, 2]))
        (self.folder / "cut.mtx").write_text((self.folder / "A.mtx").read_text()[:-6])
        self.refused("cut.mtx", "cut.mtx")

    def test_no_output_replaces_an_input_or_another_output(self):
        inputs = [self.write(diagonal(1, 2)), self.write_vector([1, 2])]
        before = [path.read_bytes() for path in inputs]
        (self.folder / "soft").symlink_to("A.mtx")
        (self.folder / "hard").hardlink_to(inputs[1])
        (self.folder / "dangling").symlink_to("x.mtx")
        for option in ["-o", "--spy", "--chart"]:
            for name in ["./A.mtx", "b.mtx", "soft", "hard"]:
                self.refused("same file", *inputs, option, name)
        self.refused("same file", *inputs, "-o", "x.mtx", "--chart", "dangling")
        self.refused("folder", *inputs, "-o", "nowhere/x.mtx")
        self.refused("the report", *inputs, "-o", "/dev/stdout")
        self.assertEqual([path.read_bytes() for path in inputs], before)


class Drawing(Case):
    def chart(self, status, matrix, *arguments):
        """The points of the first curve, and all the text."""
        self.report([status], self.write(matrix), "--chart", "chart.svg", *arguments)
        root = ElementTree.parse(self.folder / "chart.svg").getroot()
        pairs = root.find(SVG + "polyline").get("points").split()
        points = [tuple(map(float, pair.split(","))) for pair in pairs]
        for x, y in points:
            self.assertTrue(0 < x < float(root.get("width")) and 0 < y < float(root.get("height")))
        return points, " ".join(root.itertext())

    def test_few_and_many_points(self):
        points, text = self.chart(1, diagonal(1, 2), "-s", "cg", "--limit", "0")
        self.assertEqual(len(points), 1)
        self.assertIn("tolerance 1e-08", text)
        slow = ["-s", "gmres", "-p", "none", "--restart", "2", "--limit", "100000"]
        points, text = self.chart(1, diagonal(1e-6, 1e-3, 0.3, 0.7, 1), *slow)
        self.assertIn("step 100000", text)
        self.assertTrue(500 < len(points) < 2500)
        self.assertLess(points[0][1], points[-1][1])

    def test_zero_and_not_finite(self):
        self.assertIn("residual 0", self.chart(0, diagonal(1), "-t", "0", "-p", "none")[1])
        huge = self.write_vector([1e200])
        self.assertIn("not finite", self.chart(1, diagonal(1e200), huge, "-s", "lsqr")[1])

    def test_odd_names_survive(self):
        name = "<a & 'b'> \"é\" \\"
        path = self.write(diagonal(1, 2), name + os.fsdecode(b"\x01\xff"))
        found = self.report([0], path.name, "--spy", "spy.svg", "--chart", "chart.svg")
        self.assertEqual(found["matrix"]["file"], name + "\x01\ufffd")
        for picture in ["spy.svg", "chart.svg"]:
            self.assertIn(
                name, "".join(ElementTree.parse(self.folder / picture).getroot().itertext())
            )


class AcrossRanks(Case):
    # Open MPI would otherwise comment on an exit status other than 0.
    launcher = ("env", "OMPI_MCA_orte_execute_quiet=1", os.environ.get("SPLA_MPIEXEC"), "-n", "3")

    def test_it_solves_and_reports_once(self):
        for matrix, symmetry in [
            (tridiagonal(900, -1, 2, -1), "symmetric"),
            (tridiagonal(2, 1j, 3, -1j), "hermitian"),
            (tridiagonal(50, -1, 4, -2), "general"),
            (rectangle(60, 20), "general"),
        ]:
            with self.subTest(rows=matrix[0]):
                found = self.solved(matrix, b=[*range(1, matrix[0] + 1)])
                self.assertEqual(found["ranks"], 3)
                self.assertEqual(found["matrix"]["symmetry"], symmetry)

    def test_a_failure_ends_every_rank(self):
        path = self.write(tridiagonal(50, -1, 4, -2))
        self.assertIn("single process", self.report([2], path, "-s", "cg")["error"])
        self.assertIn("missing.mtx", self.report([2], "missing.mtx")["error"])
        self.assertIn("rows", self.report([2], path, self.write_vector([1, 2]))["error"])
        path.write_text(path.read_text().replace("49 50 -2", "49 50 two"))
        self.assertIn("line 150", self.report([2], path)["error"])
        self.report([1], self.write(diagonal(1, 0, 2)), "-o", self.x)
        self.assertFalse(self.x.exists())


class RealMatrices(Case):
    SOLVABLE = ("1138_bus", "add32", "lp_ship04l", "mhd1280b", "plskz362")
    NEED_PIVOTING = ("bp_1200", "hangGlider_2", "west0479", "young1c")

    def test_each_gets_a_right_answer_or_a_reason(self):
        data = Path(os.environ["SPLA_TEST_DATA"]).resolve()
        paths = [data / "matrices" / f"{name}.mtx.gz" for name in self.SOLVABLE]
        for path in paths + [data / "systems" / f"{name}.mtx.gz" for name in self.NEED_PIVOTING]:
            with self.subTest(path.name):
                self.report([0], path, "-o", self.x)
                matrix = read_matrix(path)
                is_least_squares = matrix[0] != matrix[1]
                left = residual(matrix, read_vector(self.x), [1] * matrix[0], is_least_squares)
                self.assertLessEqual(left, 1e-8)
        found = self.report([1], data / "matrices" / "ex6.mtx.gz")
        self.assertIn("inconsistent", found["notes"][0])


if __name__ == "__main__":
    unittest.main(argv=[sys.argv[0], *sys.argv[3:]])
