"""Recovers a conductivity k from temperatures, by gradient descent through a sparse solve.

The temperature u obeys -div(k grad u) = f on a square, and is 0 on its edge. It is measured for
nine heat sources f. The program runs on a GPU if PyTorch finds one.
"""

import argparse
from pathlib import Path

import torch
from matplotlib.figure import Figure

import spla


class Conduction:
    """Finite volumes on side x side cells. The pattern is fixed, and the values follow k."""

    def __init__(self, side: int, device: str) -> None:
        self.size = side * side
        cells = torch.arange(self.size, device=device).reshape(side, side)
        self.first = torch.cat([cells[:-1].flatten(), cells[:, :-1].flatten()])
        self.second = torch.cat([cells[1:].flatten(), cells[:, 1:].flatten()])
        self.edge = torch.cat([cells[0], cells[-1], cells[:, 0], cells[:, -1]])
        rows = torch.cat([cells.flatten(), self.first, self.second])
        columns = torch.cat([cells.flatten(), self.second, self.first])
        self.order = torch.argsort(rows * self.size + columns)
        self.indices = columns[self.order]
        self.indptr = torch.searchsorted(rows[self.order], torch.arange(self.size + 1).to(device))

    def matrix(self, k: torch.Tensor) -> spla.Csr:
        links = 2 / (1 / k[self.first] + 1 / k[self.second])
        diagonal = torch.zeros_like(k).index_add(
            0,
            torch.cat([self.first, self.second, self.edge]),
            torch.cat([links, links, 2 * k[self.edge]]),
        )
        values = torch.cat([diagonal, -links, -links])[self.order]
        return spla.Csr(values, self.indices, self.indptr, (self.size, self.size))


def draw(truth: torch.Tensor, fitted: torch.Tensor, misfits: list[float], path: Path) -> None:
    figure = Figure(figsize=(9, 2.8), layout="constrained")
    *fields, history = figure.subplots(1, 3)
    for axes, k, title in zip(fields, (truth, fitted), ("True k", "Fitted k"), strict=True):
        image = axes.imshow(
            k.cpu(), origin="lower", vmin=float(truth.min()), vmax=float(truth.max())
        )
        axes.set(title=title, xticks=[], yticks=[])
    figure.colorbar(image, ax=fields)
    history.semilogy(misfits)
    history.set(title="Relative misfit of u", xlabel="Step")
    figure.savefig(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture", type=Path, nargs="?", default=Path("fit.png"))
    parser.add_argument("--side", type=int, default=48, help="cells along a side")
    arguments = parser.parse_args()
    side, device = arguments.side, "cuda" if torch.cuda.is_available() else "cpu"
    centres = (torch.arange(side, dtype=torch.float64, device=device) + 0.5) / side
    x, y = torch.cartesian_prod(centres, centres).T

    def bump(at_x: float, at_y: float, width: float) -> torch.Tensor:
        return torch.exp(-((x - at_x) ** 2 + (y - at_y) ** 2) / width**2)

    model = Conduction(side, device)
    truth = torch.exp(bump(0.3, 0.35, 0.18) - bump(0.7, 0.65, 0.15))
    spots = (0.2, 0.5, 0.8)
    sources = torch.stack([bump(i, j, 0.1) for i in spots for j in spots], dim=1)
    measured = spla.solve(model.matrix(truth), sources)

    log_k = torch.zeros_like(truth, requires_grad=True)
    optimizer = torch.optim.Adam([log_k], lr=0.03)
    factor = spla.factorize(model.matrix(log_k.exp()))
    misfits = []
    for _ in range(300):
        factor.refactor(model.matrix(log_k.exp()))
        loss = (factor.solve(sources) - measured).square().sum() / measured.square().sum()
        optimizer.zero_grad()
        loss.backward()  # one more solve with the same factor
        optimizer.step()
        misfits.append(loss.item() ** 0.5)

    fitted = log_k.detach().exp()
    error = float((fitted - truth).norm() / truth.norm())
    print(f"The misfit fell from {misfits[0]:.1e} to {misfits[-1]:.1e}; k is within {error:.1%}.")
    draw(truth.reshape(side, side), fitted.reshape(side, side), misfits, arguments.picture)
    if not error < 0.05:
        raise SystemExit("The fit failed.")


if __name__ == "__main__":
    main()
