"""SPA written straight from its definition: the yardstick for the fast one's answers and speed."""

import numpy as np


def plain_spa(X, y, held_out, fewest, most):
    """Every chain, the best prefix of any, and its held-out RMSE."""
    fitting = X[~held_out]
    scaled = (fitting - fitting.mean(axis=0)) / fitting.std(axis=0)
    chains, best, best_rmse = [], None, np.inf
    for start in range(X.shape[1]):
        left, chain = scaled.copy(), [start]
        while len(chain) < most:
            last = left[:, chain[-1]].copy()
            left -= np.outer(last, last @ left / (last @ last))
            sizes = (left**2).sum(axis=0)
            sizes[chain] = -1
            chain.append(int(sizes.argmax()))
        chains.append(chain)
        for length in range(fewest, most + 1):
            design = np.column_stack([np.ones(len(X)), X[:, chain[:length]]])
            weights = np.linalg.lstsq(design[~held_out], y[~held_out])[0]
            rmse = np.sqrt(np.mean((design[held_out] @ weights - y[held_out]) ** 2))
            if rmse < best_rmse - 1e-12:
                best, best_rmse = chain[:length], rmse
    return chains, best, best_rmse
