"""What a user may ask of training."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Options:
    """Each field is the `train` option of the same name; `kind` is --model."""

    kind: str | None = None
    bands: str | None = None
    recipe: str | None = None
    label: str | None = None
    group: str | None = None
    scale: float | None = None
    healthy: str | None = None
    ignore: tuple[str, ...] = ()
    no_alerts: bool = False
    recall: float | None = None
    full_range: bool = False
    seed: int = 0
