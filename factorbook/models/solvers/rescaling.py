"""Rescaling moves for the classifier, with the hidden scores integrated out.

A hidden score is drawn close to ŷ, and ŷ close to it. Where a label says little about
its score, as with rare clicks or classes that separate, the two hold each other in
place, and a field's spread would need thousands of sweeps to settle. So a move
multiplies some blocks, and their prior's mean and spread, by one number c, which is
drawn given the labels alone. It is chapter 10's non-centred form, as an extra step.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from factorbook.arrays import Floats, Positions, Singles, Unsigned
from factorbook.models.solvers import gibbs
from factorbook.models.solvers.design import Lines
from factorbook.models.solvers.gibbs import Draw, Room, Sampler
from factorbook.models.solvers.kernel import kernel
from factorbook.models.solvers.ordered import OrderedLikelihood, phi
from factorbook.models.solvers.sweeper import Sweeper

WIDTH = 3.0  # of the slice sampler's first interval for log c
# At this log loss the moves come every second sweep. Labels that say more need fewer.
SMALL_LOSS, LEAST_PERIOD = 0.14, 2


class RescalingSampler(Sampler):
    """The classifier's sweep. After the opening, one in `period` has the moves."""

    likelihood: OrderedLikelihood

    def __init__(
        self,
        sweeper: Sweeper,
        field: Positions,
        likelihood: OrderedLikelihood,
        room: Room,
        period: int | None = None,
    ) -> None:
        super().__init__(sweeper, field, likelihood, room)
        self.period, self.n_sweeps = period, 0
        order = np.argsort(field, stable=True)
        self.columns_of = np.split(order, np.bincount(field).cumsum()[:-1])

    def next_draw(
        self,
        last: Draw,
        rng: np.random.Generator,
        is_opening: bool = False,
        fixed_precision: float | None = None,
    ) -> Draw:
        if not is_opening:
            if self.period is None:  # fixed from now on, so that the chain stays exact
                y_hat = self.sweeper.predictions(last.w0, last.theta)
                loss = -self._log_likelihood(y_hat, y_hat, 0.0, 0.0) / len(y_hat)
                self.period = int(LEAST_PERIOD * max(loss / SMALL_LOSS, 1) ** 2)
            if self.n_sweeps % self.period == 0:
                last = self.rescaled(last, rng)
            self.n_sweeps += 1
        return super().next_draw(last, rng, is_opening, fixed_precision)

    def rescaled(self, last: Draw, rng: np.random.Generator) -> Draw:
        """Rescale each field's weights, then all the weights, then all the factors."""
        design, y_hat = (
            self.sweeper.design,
            self.sweeper.predictions(last.w0, last.theta),
        )
        w0, m, lam, theta = last.w0, last.m.copy(), last.lam.copy(), last.theta.copy()
        of_weights = np.zeros_like(y_hat)

        def move(term: Singles, at: tuple[slice, slice], power: int) -> float:
            """Draw c, where the blocks' entries `at` give ŷ a `term` of that power."""
            nonlocal w0
            shapes = np.append(gibbs.ALPHA, [gibbs.FACTOR_SHAPE] * (lam.shape[1] - 1))
            shape, totals = shapes[at[1]].sum(), lam[at].sum(axis=1)
            rate = gibbs.RATE_OF_RATES / self.room.variance ** (power - 1)

            def log_prior(log_c: float) -> float:  # of log λ, with β integrated out
                sums = np.log(rate + totals * np.exp(-2 * log_c))
                return float(np.sum(-2 * log_c * shape - (gibbs.ALPHA + shape) * sums))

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
        return replace(last, w0=w0, m=m, lam=lam, theta=theta)

    def _draw_scale(
        self,
        y_hat: Singles,
        term: Singles,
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

        def shift_and_stretch(more: float) -> tuple[float, float]:
            added = more * (2 * covariance + more * term_variance)
            stretch = np.sqrt(1 + added / (1 + variance))
            return (stretch - 1) * distance - more * of_term, stretch

        def log_density(log_c: float) -> float:
            more = np.expm1(power * log_c)
            shift, stretch = shift_and_stretch(more)  # the stretch is the Jacobian
            fit = self._log_likelihood(y_hat, term, more, shift)
            return fit + log_prior(log_c) - (w0 + shift) ** 2 / 2 + np.log(stretch)

        log_c = slice_from_zero(log_density, WIDTH / power, rng)
        return float(np.exp(log_c)), shift_and_stretch(np.expm1(power * log_c))[0]

    def _log_likelihood(
        self, y_hat: Singles, term: Singles, more: float, shift: float
    ) -> float:
        edges = np.concatenate([[-np.inf], self.likelihood.trace[-1], [np.inf]]) - shift
        return log_chance(self.likelihood.classes, edges, y_hat, term, more)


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
def log_chance(
    classes: Unsigned, edges: Floats, y_hat: Singles, term: Singles, more: float
) -> float:
    """Return the log probability of the classes, if the scores are ŷ + more · term."""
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
def _moments(y: Singles, t: Singles) -> tuple[float, float, float, float, float]:
    """Return the two means, y's variance, the covariance and t's variance."""
    sy = st = syy = syt = stt = 0.0
    for n in range(len(y)):
        a, b = float(y[n]), float(t[n])
        sy, st, syy, syt, stt = sy + a, st + b, syy + a * a, syt + a * b, stt + b * b
    a, b = sy / len(y), st / len(y)
    return a, b, syy / len(y) - a * a, syt / len(y) - a * b, stt / len(y) - b * b


@kernel
def _weights_term(
    X: Lines,
    row_of_entry: np.ndarray,
    is_pairs: bool,
    columns: Positions,
    theta: Singles,
    n_rows: int,
) -> Singles:
    """Return what the weights of some columns add to each row's ŷ."""
    term = np.zeros(n_rows, np.float32)
    for j in columns:
        for entry in range(X.indptr[j], X.indptr[j + 1]):
            x = np.float32(1) if is_pairs else X.data[entry]
            term[row_of_entry[entry]] += x * theta[j, 0]
    return term
