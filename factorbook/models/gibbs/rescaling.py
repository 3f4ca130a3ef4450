"""Rescaling moves for the classifier, with the hidden scores integrated out.

A hidden score is drawn close to ŷ, and ŷ close to it. Where a label says little about
its score, as with rare clicks or classes that separate, the two hold each other in
place, and a field's spread would need thousands of sweeps to converge. So a move
multiplies some blocks, and their prior's mean and spread, by one number c, which is
drawn given the labels alone. It is chapter 10's non-centred form, as an extra step.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from factorbook.common.arrays import Floats, Floats32, Positions, Unsigned
from factorbook.models.solvers import conditionals
from factorbook.models.solvers.design import CsrArrays
from factorbook.models.solvers.kernel import kernel
from factorbook.models.solvers.ordered import phi
from .sampler import Draw, OrderedLikelihood, Sampler

WIDTH = 3.0  # of the slice sampler's first interval for log c
# At this log loss the moves come every second sweep. Labels that say more need fewer.
SMALL_LOSS, LEAST_PERIOD = 0.14, 2


@dataclass
class RescalingSampler(Sampler):
    """The classifier's sweep. One in `period` has the moves, but no initial one."""

    likelihood: OrderedLikelihood
    period: int | None = None
    n_sweeps: int = 0

    @cached_property
    def columns_of(self) -> list[Positions]:
        order = np.argsort(self.field, stable=True)
        return np.split(order, np.bincount(self.field).cumsum()[:-1])

    def next_draw(self, last: Draw, rng: np.random.Generator, is_initial: bool) -> Draw:
        if not is_initial:
            if self.period is None:  # fixed from now on, so that the chain stays exact
                y_hat = self.sweeper.predictions(last.w0, last.theta)
                loss = -self._log_likelihood(y_hat, y_hat, 0.0, 0.0) / len(y_hat)
                self.period = int(LEAST_PERIOD * max(loss / SMALL_LOSS, 1) ** 2)
            if self.n_sweeps % self.period == 0:
                last = self.rescaled(last, rng)
            self.n_sweeps += 1
        return super().next_draw(last, rng, is_initial)

    def rescaled(self, last: Draw, rng: np.random.Generator) -> Draw:
        """Rescale each field's weights, then all the weights, then all the factors."""
        design = self.sweeper.design
        y_hat = self.sweeper.predictions(last.w0, last.theta)
        w0, m, lam, theta = last.w0, last.m.copy(), last.lam.copy(), last.theta.copy()
        of_weights = np.zeros_like(y_hat)

        def move(term: Floats32, at: tuple[slice, slice], power: int) -> float:
            """Draw c, where the blocks' entries `at` give ŷ a `term` of that power."""
            nonlocal w0
            shapes = conditionals.precision_shapes(lam.shape[1])
            shape, totals = shapes[at[1]].sum(), lam[at].sum(axis=1)
            rate = conditionals.RATE_OF_RATES / self.hyper.variance ** (power - 1)

            def log_prior(log_c: float) -> float:  # of log λ, with β integrated out
                sums = np.log(rate + totals * np.exp(-2 * log_c))
                both = conditionals.ALPHA + shape
                return float(np.sum(-2 * log_c * shape - both * sums))

            c, shift = self._draw_scale(y_hat, term, power, w0, log_prior, rng)
            y_hat[:] += np.float32(c**power - 1) * term + np.float32(shift)
            w0, m[at], lam[at] = w0 + shift, c * m[at], lam[at] / c**2
            return c

        for g, columns in enumerate(self.columns_of):
            term = _weights_term(
                design.columns, design.row_of_entry, design.is_pairs, columns, theta,
                len(y_hat),
            )  # fmt: skip
            c = move(term, np.s_[g : g + 1, :1], 1)
            theta[columns, 0] *= c
            of_weights += np.float32(c) * term
        of_factors = y_hat - np.float32(w0) - of_weights
        theta[:, 0] *= move(of_weights, np.s_[:, :1], 1)
        if theta.shape[1] > 1:
            theta[:, 1:] *= move(of_factors, np.s_[:, 1:], 2)
        return Draw(w0, last.tau, m, lam, theta)

    def _draw_scale(
        self,
        y_hat: Floats32,
        term: Floats32,
        power: int,
        w0: float,
        log_prior: Callable[[float], float],
        rng: np.random.Generator,
    ) -> tuple[float, float]:
        """Return c, and the shift of w0 that keeps the classes' shares as they are.

        Those depend on the distance of ŷ's mean from the thresholds, divided by the
        hidden score's standard deviation.
        """
        mean, of_term, variance, covariance, term_variance = _moments(y_hat, term)
        distance = mean - self.likelihood.trace[-1].mean()

        def shift_and_ratio(more: float) -> tuple[float, float]:
            added = more * (2 * covariance + more * term_variance)
            ratio = np.sqrt(1 + added / (1 + variance))
            return (ratio - 1) * distance - more * of_term, ratio

        def log_density(log_c: float) -> float:
            more = np.expm1(power * log_c)
            shift, ratio = shift_and_ratio(more)  # the ratio is the Jacobian
            fit = self._log_likelihood(y_hat, term, more, shift)
            return fit + log_prior(log_c) - (w0 + shift) ** 2 / 2 + np.log(ratio)

        log_c = slice_from_zero(log_density, WIDTH / power, rng)
        return float(np.exp(log_c)), shift_and_ratio(np.expm1(power * log_c))[0]

    def _log_likelihood(
        self, y_hat: Floats32, term: Floats32, more: float, shift: float
    ) -> float:
        edges = np.concatenate([[-np.inf], self.likelihood.trace[-1], [np.inf]]) - shift
        return log_likelihood(self.likelihood.classes, edges, y_hat, term, more)


def slice_from_zero(
    log_density: Callable[[float], float], width: float, rng: np.random.Generator
) -> float:
    """Take one step of slice sampling, from 0."""
    level, low = log_density(0.0) - rng.exponential(), -width * rng.random()
    high = low + width
    while log_density(x := rng.uniform(low, high)) < level:
        low, high = (x, high) if x < 0 else (low, x)
    return x


@kernel
def log_likelihood(
    classes: Unsigned, edges: Floats, y_hat: Floats32, term: Floats32, more: float
) -> float:
    """Return the log probability of the classes, if the scores are ŷ + more · term.

    In NumPy:
        low, high = ndtr(edges[[classes, classes + 1]] - y_hat - more * term)
        result = np.log(high - low).sum()
    """
    total, product = 0.0, 1.0
    for n in range(len(classes)):
        k, score = np.intp(classes[n]), y_hat[n] + more * term[n]
        a, b = edges[k] - score, edges[k + 1] - score
        # Mirror a range that lies above 0, because Φ keeps its digits only below.
        product *= max(phi(min(b, -a)) - phi(min(a, -b)), 1e-30)
        if product < 1e-250:  # one logarithm serves many rows
            total, product = total + np.log(product), 1.0
    return total + np.log(product)


@kernel
def _moments(y: Floats32, t: Floats32) -> tuple[float, float, float, float, float]:
    """Return the two means, y's variance, the covariance and t's variance."""
    sy = st = syy = syt = stt = 0.0
    for n in range(len(y)):
        a, b = float(y[n]), float(t[n])
        sy, st, syy, syt, stt = sy + a, st + b, syy + a * a, syt + a * b, stt + b * b
    a, b = sy / len(y), st / len(y)
    return a, b, syy / len(y) - a * a, syt / len(y) - a * b, stt / len(y) - b * b


@kernel
def _weights_term(
    X: CsrArrays,
    row_of_entry: np.ndarray,
    is_pairs: bool,
    columns: Positions,
    theta: Floats32,
    n_rows: int,
) -> Floats32:
    """Return what the weights of some columns add to each row's ŷ."""
    term = np.zeros(n_rows, np.float32)
    for j in columns:
        for entry in range(X.indptr[j], X.indptr[j + 1]):
            x = np.float32(1) if is_pairs else X.data[entry]
            term[row_of_entry[entry]] += x * theta[j, 0]
    return term
