"""What a simulated frame costs, in a small block and in a large one."""

from dataclasses import replace
from functools import partial

from benchmarks.timing import best_of, report
from sim.flight import SimulatedFlight
from sim.scenario import FIELD


def main() -> None:
    for rows, trees_per_row in ((7, 18), (30, 125)):
        for pan, target_ms in ((True, 25), (False, 5)):
            flight = SimulatedFlight(replace(FIELD, rows=rows, trees_per_row=trees_per_row, pan=pan))
            frame_ms = 1000 * best_of(partial(flight.frame, round(0.4 * len(flight))))
            label = f"{rows} × {trees_per_row} trees, {'with' if pan else 'no'} pan image, ms a frame"
            report(label, frame_ms, at_most=target_ms)


if __name__ == "__main__":
    main()
