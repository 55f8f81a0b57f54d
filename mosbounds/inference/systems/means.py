"""Systems' means by weighted least squares, free of rater bias and of which contents each got."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg

from mosbounds.base import Floats, Ints, chunks
from mosbounds.inference.systems.components import Components
from mosbounds.inference.systems.layout import Layout, group_total, tabulated

# Raters' biases are free, but for a penalty so slight that it only centres each panel's on 0.
_SLIGHT = 1e-4


def pair_variances(covariance: Floats) -> Floats:
    """Return the variance of each pair's difference and, on the diagonal, of each mean itself."""
    own = np.diag(covariance)
    return np.maximum(own[:, None] + own - 2 * covariance + np.diag(own), 0)


@dataclass(frozen=True, eq=False)
class Means:
    """The fit of system + rater + content, in which contents' effects are random.

    A rater's bias is judged only against others who heard the same systems, unless
    ``assumes_like_panels``: then it is random too. ``variances`` are in units of their sum.
    """

    layout: Layout
    variances: Components
    assumes_like_panels: bool = False

    @cached_property
    def weights(self) -> Floats:
        """Each entry's weight: less if others share its rater's or its content's interaction."""
        layout, v = self.layout, self.variances
        by_rater = v.rater_by_system * group_total(layout.rater_by_system)
        by_content = v.content_by_system * group_total(layout.content_by_system)
        return 1 / np.maximum(v.residual + v.rater_by_content + by_rater + by_content, 1e-3)

    @cached_property
    def _rater_by_system(self) -> sparse.csr_array:
        return tabulated(self.layout.rater, self.layout.system, self.weights)

    @cached_property
    def _inverse_by_rater(self) -> Floats:
        """The inverse of the raters' block of the normal equations, which is diagonal."""
        loads = self._rater_by_system.sum(axis=1)
        variance = self.variances.rater
        if self.assumes_like_panels or not self.layout.has_raters:
            return variance / (1 + variance * loads)
        return 1 / (loads + _SLIGHT / (variance + 1 / loads))

    @cached_property
    def _inverse(self) -> Floats:
        """The inverse of the systems' information, once the raters' biases are eliminated."""
        absorbed = (
            self._rater_by_system.T
            @ sparse.diags_array(self._inverse_by_rater)
            @ self._rater_by_system
        )
        return np.linalg.inv(np.diag(self._rater_by_system.sum(axis=0)) - absorbed.toarray())

    def _solve_without_contents(self, right: Floats) -> Floats:
        """Solve the normal equations of the systems and the raters, for each column."""
        n, per_rater = self.layout.n_systems, self._inverse_by_rater[:, None]
        systems = self._inverse @ (right[:n] - self._rater_by_system.T @ (per_rater * right[n:]))
        return np.vstack([systems, per_rater * (right[n:] - self._rater_by_system @ systems)])

    @cached_property
    def _terms(self) -> sparse.csr_array:
        """Entry by term: the systems, the raters and, if they have an effect, the contents."""
        layout = self.layout
        factors = [layout.system, layout.rater]
        if self.variances.content > 0:
            factors.append(layout.content)
        entries = np.arange(len(layout.value))
        return sparse.hstack([tabulated(entries, x, self.weights) for x in factors], "csr")

    @cached_property
    def _loadings(self) -> Floats:
        """Term by system: columns of the inverse of the normal equations.

        Those are [[A, L'], [L, D]], where A is for the systems and raters, the diagonal D for the
        contents, and L links them. The contents are solved from the Schur complement
        D - L A^-1 L', and the rest then from A, in which the raters are eliminated likewise.
        """
        n = self.layout.n_systems
        width = sum(self._rater_by_system.shape)
        loadings = np.zeros((self._terms.shape[1], n))
        links = tabulated(
            self.layout.content, np.arange(len(self.weights)), np.ones(len(self.weights))
        )
        links = links @ self._terms[:, :width]
        for columns in chunks(n, len(loadings), 1 << 21):
            right = np.eye(width, columns.stop - columns.start, -columns.start)
            if len(loadings) > width:
                loadings[width:, columns] = self._solve_for_contents(links, right)
                right -= links.T @ loadings[width:, columns]
            loadings[:width, columns] = self._solve_without_contents(right)
        return loadings

    def _solve_for_contents(self, links: sparse.csr_array, right: Floats) -> Floats:
        """Solve for the contents by conjugate gradients, with the other terms eliminated."""
        diagonal = np.bincount(self.layout.content, self.weights) + 1 / self.variances.content

        def reduced(flat: Floats) -> Floats:
            x = flat.reshape(len(diagonal), -1)
            return (
                diagonal[:, None] * x - links @ self._solve_without_contents(links.T @ x)
            ).ravel()

        target = -(links @ self._solve_without_contents(right))
        scaling = sparse.diags_array(np.repeat(1 / diagonal, target.shape[1]))
        operator = LinearOperator(scaling.shape, reduced, dtype=float)
        return cg(operator, target.ravel(), rtol=1e-8, maxiter=500, M=scaling)[0].reshape(
            target.shape
        )

    @cached_property
    def values(self) -> Floats:
        """Each system's mean: its plain one, corrected by the fit of what that leaves."""
        system, value = self.layout.system, self.layout.value
        plain = np.bincount(system, value) / np.bincount(system)
        return plain + self._terms.T @ (value - plain[system]) @ self._loadings

    def clustered(self, cluster: Ints, residuals: Floats) -> Floats:
        """Compute the sandwich estimate of ``pair_variances``, with residuals summed by cluster."""
        sums = tabulated(cluster, np.arange(len(cluster)), residuals) @ self._terms
        n = self.layout.n_systems
        covariance = np.zeros((n, n))
        for rows in chunks(sums.shape[0], n, 1 << 20):
            moves = sums[rows] @ self._loadings
            covariance += moves.T @ moves
        return pair_variances(covariance)

    @cached_property
    def rater_leverage(self) -> Floats:
        """Pair by pair, the share of its variance that the raters' residuals cannot show.

        It is one over the number of raters on whom the comparison rests, such as the few who link
        two panels. The diagonal sets a system against the average of all.
        """
        weights, per_rater, inverse = self._rater_by_system, self._inverse_by_rater, self._inverse
        # Rater r's information is J_r = diag(w) - per_rater * outer(w, w), for their weights w.
        # This sums J_r @ inverse @ J_r over the raters: first the two diagonal factors' product,
        # then in the loop that of the two outer ones, less both cross terms.
        absorbed_by_fit = (weights.T @ weights).toarray() * inverse
        for rows in chunks(len(per_rater), len(inverse), 1 << 20):
            w = weights[rows].toarray()
            projected, scaled = w * (w @ inverse), w * per_rater[rows, None]
            cross = projected.T @ scaled
            absorbed_by_fit += (scaled.T * projected.sum(axis=1)) @ scaled - cross - cross.T
        centred = inverse - inverse.mean(axis=0)
        whole = centred - centred.mean(axis=1, keepdims=True)
        return pair_variances(centred @ absorbed_by_fit @ centred.T) / np.maximum(
            pair_variances(whole), 1e-100
        )
