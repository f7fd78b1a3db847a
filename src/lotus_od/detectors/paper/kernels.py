"""One-class SVMs for many values of `nu` from one kernel matrix each."""

import math
import warnings
from functools import cached_property

import numpy as np
from scipy.spatial.distance import pdist, squareform
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import OneClassSVM

from lotus_od.detectors.paper.fitted import svm_iteration_limit

_MAX_SHARED_ROWS = 3_000  # Six matrices of this side take 430 MB.


class NotConverged(RuntimeError):
    """The solver reached its bound, so its scores say little about the configuration."""


class SharedKernels:
    """The matrices repeat libsvm's arithmetic: a last digit can send its solver another way."""

    def __init__(self, X: np.ndarray) -> None:
        self._X = X
        self._gamma = 1 / X.shape[1]
        self._matrices: dict[str, np.ndarray] = {}

    def ocsvm(self, kernel: str, nu: float) -> np.ndarray:
        limit = svm_iteration_limit(len(self._X))
        svm = OneClassSVM(kernel="precomputed", gamma=self._gamma, nu=nu, max_iter=limit)
        if len(self._X) > _MAX_SHARED_ROWS:
            svm.set_params(kernel=kernel)
            to_fit = to_score = self._X
        else:
            if kernel not in self._matrices:
                self._matrices[kernel] = self._matrix(kernel)
            to_fit = self._matrices[kernel]
            to_score = self._rbf_from_differences if kernel == "rbf" else to_fit
        with (
            warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
            config_context(assume_finite=True),
        ):
            if svm.fit(to_fit).fit_status_:
                raise NotConverged(f"The solver did not converge in {limit:,} iterations.")
            return -svm.decision_function(to_score)

    def _matrix(self, kernel: str) -> np.ndarray:
        if kernel == "linear":
            return self._products
        if kernel == "rbf":
            squares = self._products.diagonal()
            return np.exp(-self._gamma * (squares[:, None] + squares - 2 * self._products))
        scaled = self._gamma * self._products
        if kernel == "poly":
            return scaled * (scaled * scaled)
        # libsvm keeps only the diagonal in double precision, and NumPy's tanh is not C's.
        matrix = np.tanh(scaled)
        np.fill_diagonal(matrix, [math.tanh(value) for value in scaled.diagonal()])
        return matrix

    @cached_property
    def _products(self) -> np.ndarray:
        return np.vecdot(self._X[:, None], self._X)

    @cached_property
    def _rbf_from_differences(self) -> np.ndarray:
        return np.exp(-self._gamma * squareform(pdist(self._X, "sqeuclidean")))
