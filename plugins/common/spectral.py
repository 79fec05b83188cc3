"""The truncated singular value decomposition of a sparse matrix."""

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import randomized_svd


def right_vectors(matrix: sparse.csr_array, dim: int, rounds: int) -> np.ndarray:
    """V, columns x at most `dim`, by subspace iteration (Halko et al. 2011).

    The start is fixed: it is the solver's business, and not luck of the model's.
    """
    _, values, vectors = randomized_svd(
        matrix, min(dim, *matrix.shape), n_iter=rounds, random_state=0
    )
    # Past the matrix's rank, the vectors are rounding errors.
    return np.ascontiguousarray(vectors[values > 1e-5 * values[0]].T)
