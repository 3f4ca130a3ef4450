"""Running a chain, thinning it, and stacking the draws that are kept (chapter 12)."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from factorbook.common.progress import progress
from factorbook.common.resources import check_memory
from .conditionals import N_INITIAL_SWEEPS, Hyperparameters

WARM_UP_SHARE, LEAST_DRAWS = 1 / 8, 3


class AnySampler[Draw](Protocol):
    hyper: Hyperparameters

    def next_draw(self, last: Draw, rng: np.random.Generator, is_initial: bool) -> Draw:
        """Make one sweep. In an initial one, the priors' precisions stay fixed."""


def run_chain[Draw](
    sampler: AnySampler[Draw], draw: Draw, sweeps: range, rng: np.random.Generator
) -> Iterator[tuple[int, Draw]]:
    """Yield the number and the draw of each of these sweeps."""
    for sweep in progress(sweeps, "sweeps"):
        draw = sampler.next_draw(draw, rng, sweep <= sampler.hyper.n_initial)
        yield sweep, draw


def stack_draws[Draw](
    chain: Iterable[tuple[int, Draw]],
    kept: Sequence[int],
    to_keep: Callable[[Draw], Sequence[ArrayLike]],
) -> tuple[list[np.ndarray], Draw]:
    """Return an array, by draw, of each value of `to_keep`, and the last draw."""
    place, stacked = {sweep: s for s, sweep in enumerate(kept)}, list[np.ndarray]()
    for sweep, draw in chain:
        if sweep in place:
            values = [*map(np.asarray, to_keep(draw))]
            if not stacked:
                stacked = [np.empty((len(kept), *v.shape), v.dtype) for v in values]
            for array, value in zip(stacked, values, strict=True):
                array[place[sweep]] = value
    return stacked, draw


def sweeps_to_keep(n_sweeps: int, max_draws: int) -> range:
    """Drop the warm-up, then thin by a power of three until few enough are left.

    At an even step, over-relaxed draws would err together instead of cancelling.
    A longer chain never wants an early draw that a shorter one dropped. That is
    why a resumed chain can equal one long run.
    """
    initial = min(N_INITIAL_SWEEPS, n_sweeps - 1)
    warm_up, step = max(int(WARM_UP_SHARE * n_sweeps), initial), 1
    while step * max_draws < n_sweeps - warm_up:
        step *= 3
    return range((warm_up // step + 1) * step, n_sweeps + 1, step)


def draws_that_fit(draws_mb: float, size: int, working: int, n_sweeps: int) -> int:
    """Return how many draws of `size` bytes `draws_mb` holds, or refuse the fit.

    It also needs `working` bytes, and keeps no more draws than it has sweeps.
    """
    most = int(min(draws_mb * 1e6 / size, 2**40))
    n_kept = min(most, n_sweeps) if most >= LEAST_DRAWS else LEAST_DRAWS
    check_memory(
        working + size * n_kept, "a lower rank, a smaller draws_mb, or fewer rows"
    )
    if most < LEAST_DRAWS:
        raise ValueError(
            f"draws_mb must be at least {LEAST_DRAWS * size / 1e6:.3g} to hold "
            f"{LEAST_DRAWS} draws of this model, got {draws_mb!r}."
        )
    return most
