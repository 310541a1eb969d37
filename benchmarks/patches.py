"""Training and running patch models, and the search beside faiss: python -m benchmarks.patches [PATCHES.npz]

Without a file it takes the wheat set from ../shared or, where that is absent, as many simulated patches.
"""

import os
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import faiss
import numpy as np

from benchmarks.timing import best_of, report, side_by_side
from edge.formats.model import read_model
from edge.formats.patches import read_patches, write_patches
from edge.pipeline.patches import PatchScorer, nearest
from sim.patches import texture_patches

WHEAT = Path(__file__).parents[2] / "shared/data/patches/wheat_rust.npz"
CODES = 1_000_000


def train(source: Path, kind: str, out: Path) -> None:
    words = [
        sys.executable,
        "-m",
        "grovewatch",
        "train",
        str(source),
        "--model",
        kind,
        "--no-alerts",
        "--out",
        str(out),
    ]
    start = time.perf_counter()
    quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    _, status, used = os.wait4(os.posix_spawn(sys.executable, words, os.environ, file_actions=quiet), 0)
    if status:
        raise SystemExit(f"Training the {kind} model failed.")
    report(f"{kind}: train, validate and report, s", time.perf_counter() - start, at_most=300)
    report(f"{kind}: the same in processor time, s", used.ru_utime + used.ru_stime)
    report(f"{kind}: peak memory, MB", used.ru_maxrss / 1024, at_most=2000)


def judge(source: Path, model: Path) -> None:
    """From reflectance in memory to probabilities and the guard's answer, on one thread."""
    patches = read_patches(source, labelled=False)
    scorer = PatchScorer(read_model(model), patches.wavelengths_nm)
    kind = scorer.model.card.kind
    for count in (1, len(patches)):
        patch_ms = 1000 * best_of(partial(scorer.judge, patches.reflectance[:count])) / count
        report(f"{kind}: {count} at a time, ms a patch", patch_ms, at_most=2 if kind == "cnn" else None)


def search(bits: int) -> None:
    faiss.omp_set_num_threads(1)
    codes = np.random.default_rng(0).integers(0, 2**64, (CODES + 1, bits // 64), np.uint64)
    index = faiss.IndexBinaryFlat(bits)
    index.add(codes[1:].view(np.uint8))
    ours, theirs = partial(nearest, codes[1:], codes[0]), partial(index.search, codes[:1].view(np.uint8), 5)
    if not np.array_equal(ours()[1], theirs()[0][0]):
        raise SystemExit("The search and faiss disagree.")
    seconds = side_by_side({"ours": ours, "faiss": theirs})
    label = f"five nearest of {CODES:,} {bits}-bit codes"
    report(f"{label}, ms", 1000 * seconds["ours"], at_most=2 if bits == 64 else None)
    report(f"{label}, faiss IndexBinaryFlat, ms", 1000 * seconds["faiss"])


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(sys.argv[1]) if sys.argv[1:] else WHEAT
        if source == WHEAT and not WHEAT.exists():
            write_patches(source := Path(scratch, "simulated.npz"), texture_patches(128))
        print(source.name)
        models = {kind: Path(scratch, f"{kind}.onnx") for kind in ("cnn", "hash")}
        for kind, model in models.items():  # First, because a child's peak memory starts at its parent's.
            train(source, kind, model)
        for model in models.values():
            judge(source, model)
    for bits in (64, 256):
        search(bits)


if __name__ == "__main__":
    main()
