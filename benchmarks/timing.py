"""Timing rivals side by side, and printing each figure beside its target."""

import time
from collections.abc import Callable, Mapping

BATCH_S = 0.002
"""Long against the clock's resolution, and short enough that some batches run undisturbed on a busy machine."""


def side_by_side(rivals: Mapping[str, Callable[[], object]], budget_s: float = 1.0) -> dict[str, float]:
    """Each rival's best seconds a call. They take turns, so that a change in the machine's load falls on all alike."""
    repeats = {}
    for name, call in rivals.items():
        call()  # Compiling and first allocations are not what is measured.
        repeats[name] = max(1, int(BATCH_S / _batch(call, 1)))
    best = dict.fromkeys(rivals, float("inf"))
    deadline, rounds = time.perf_counter() + budget_s, 0
    while rounds < 3 or time.perf_counter() < deadline:
        for name, call in rivals.items():
            best[name] = min(best[name], _batch(call, repeats[name]))
        rounds += 1
    return best


def best_of(call: Callable[[], object], budget_s: float = 0.5) -> float:
    """The best seconds a call."""
    return side_by_side({"": call}, budget_s)[""]


def duration(seconds: float) -> str:
    value, unit = (
        (seconds, "s") if seconds >= 1 else (seconds * 1e3, "ms") if seconds >= 1e-3 else (seconds * 1e6, "µs")
    )
    return f"{value:.3g} {unit}"


def report(label: str, figure: float, *, at_least: float | None = None, at_most: float | None = None) -> bool:
    """Print a figure beside its target, if it has one, and say whether it is met."""
    met = (at_least is None or figure >= at_least) and (at_most is None or figure <= at_most)
    target = " and ".join(f"{sign} {bound:g}" for sign, bound in (("≥", at_least), ("≤", at_most)) if bound is not None)
    verdict = f"  target {target}: {'met' if met else 'MISSED'}" if target else ""
    print(f"{label:<72}{float(f'{figure:.3g}'):>9g}{verdict}", flush=True)
    return met


def _batch(call: Callable[[], object], repeats: int) -> float:
    start = time.perf_counter()
    for _ in range(repeats):
        call()
    return max(time.perf_counter() - start, 1e-9) / repeats
