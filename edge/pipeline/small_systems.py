"""Normal equations of three or four unknowns, inside kernels, where a call to LAPACK costs more than the solving."""

from edge.arrays import Floats
from edge.compiled import compiled


@compiled
def solve_small(normal: Floats, right: Floats) -> Floats:
    """Solve a positive semi-definite system in place; an unknown that nothing constrains comes out as 0."""
    size = len(right)
    for k in range(size):
        normal[k, k] += 1e-9
        for i in range(k + 1, size):
            factor = normal[i, k] / normal[k, k]
            right[i] -= factor * right[k]
            for j in range(k, size):
                normal[i, j] -= factor * normal[k, j]
    for k in range(size - 1, -1, -1):
        for j in range(k + 1, size):
            right[k] -= normal[k, j] * right[j]
        right[k] /= normal[k, k]
    return right
