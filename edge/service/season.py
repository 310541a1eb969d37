"""Replaying many flights side by side, on this machine's cores or on a Dask cluster."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import joblib

from edge.errors import InputError
from edge.formats.journal import JOURNAL_NAME, read_journal
from edge.formats.model import read_model
from edge.records.survey import Summary, Tree

CONNECT_TIMEOUT_S = 10

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Outcome:
    flight: str
    state: Literal["mapped", "done before", "failed"]
    detail: str


def replay_season(
    flights: Sequence[Path],
    out: Path,
    model: Path | None = None,
    *,
    jobs: int | None = None,
    cluster: str | None = None,
    overwrite: bool = False,
) -> Iterator[Outcome]:
    """Write each flight's results at `out`/its name, and yield each outcome as it comes.

    A cluster's workers need Grovewatch, and these files under the same paths.
    """
    flights = list(dict.fromkeys(flight.absolute() for flight in flights))
    name, count = Counter(_name(flight).casefold() for flight in flights).most_common(1)[0]
    if count > 1:
        raise InputError(name, f"{count} flights have this name, and would share a results folder", "rename them")
    if model:
        read_model(model := model.absolute())  # A bad model is one fault, not one for each flight.
    out.mkdir(parents=True, exist_ok=True)
    due = []
    for flight in flights:
        if not overwrite and (tally := _finished_tally(out / _name(flight))):
            yield Outcome(_name(flight), "done before", tally)
        else:
            due.append(joblib.delayed(_replay_one)(flight, out.absolute() / _name(flight), model, overwrite))
    if not due:
        return
    with ExitStack() as stack:
        if cluster:
            _join(cluster, stack)
        workers = jobs or (-1 if cluster else min(len(due), joblib.cpu_count()))
        yield from joblib.Parallel(workers, batch_size=1, return_as="generator_unordered")(due)


def _name(flight: Path) -> str:
    return flight.resolve().name if flight.name == ".." else flight.name


def _join(cluster: str, stack: ExitStack) -> None:
    from distributed import Client

    try:
        client = stack.enter_context(Client(cluster, timeout=CONNECT_TIMEOUT_S))
    except (OSError, ValueError) as error:
        raise InputError(cluster, "no Dask scheduler answers there", "give its address, tcp://HOST:PORT") from error
    if not client.nthreads():
        raise InputError(cluster, "the cluster has no workers", "start some with `dask worker`")
    stack.enter_context(joblib.parallel_config(backend="dask"))


def _replay_one(flight: Path, out: Path, model: Path | None, overwrite: bool) -> Outcome:
    from edge.service.replay import replay  # Only workers need the pipeline, which takes a while to load.

    try:
        replay(flight, out, model, overwrite=overwrite or _was_interrupted(out))
        return Outcome(out.name, "mapped", _finished_tally(out) or "")
    except (InputError, OSError) as error:
        return Outcome(out.name, "failed", str(error))
    except Exception as error:
        log.exception("%s", flight)
        return Outcome(out.name, "failed", f"a fault in Grovewatch: {error!r}")


def _was_interrupted(results: Path) -> bool:
    return (results / JOURNAL_NAME).is_file() and read_journal(results / JOURNAL_NAME).flight is not None


def _finished_tally(results: Path) -> str | None:
    """The final summary enters the journal only after every result is written."""
    try:
        records = read_journal(results / JOURNAL_NAME).records.values()
    except (InputError, OSError):
        return None  # Replaying it names the cause, if there is more to it than no journal yet.
    if not any(isinstance(record, Summary) and record.finished for record in records):
        return None
    statuses = Counter(record.status for record in records if isinstance(record, Tree))
    return f"{statuses['healthy'] + statuses['suspect'] + statuses['unsure']} trees, {statuses['suspect']} suspect"
