import math
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from grovewatch.progress import progress


def rig(
    flight: Annotated[Path, Argument(help="The flight folder to play.")],
    camera: Annotated[Path, Option(metavar="DIR", help="The folder that `fly --camera folder:DIR` follows.")],
    telemetry: Annotated[
        str, Option(metavar="ADDRESS", help="As given to `fly`: on loopback, or a full path for a pseudo-terminal.")
    ] = "udpin:127.0.0.1:14550",
    dialect: Annotated[Literal["ardupilot", "rosettadrone", "dji2mav"], Option(help="Whose MAVLink.")] = "ardupilot",
    faults: Annotated[
        list[str] | None, Option("--fault", metavar="KIND@START+SECONDS", help="From docs/simulator.md. Repeatable.")
    ] = None,
    speed: Annotated[float, Option(min=0.1, max=100, help="1 is real time.")] = 1.0,
    start: Annotated[float, Option(min=0, help="Seconds into the log.")] = 0.0,
    end: Annotated[float, Option(min=0, help="Seconds into the log.", show_default=False)] = math.inf,
    wait: Annotated[float, Option(min=0, max=600, help="Seconds to hold the first pose.")] = 0.0,
    linger: Annotated[float, Option(min=0, max=600, help="Seconds to hold the last, for `fly` to see it.")] = 15.0,
    hold: Annotated[
        Literal["dark", "white"] | None, Option(help="Stay on the ground and shoot this, for `calibrate` and `check`.")
    ] = None,
) -> None:
    """Play a flight to `fly`, as a camera's exports and an autopilot's MAVLink."""
    from shlex import join

    from sim.rig.player import Rig

    with Rig(
        flight,
        camera,
        telemetry,
        dialect=dialect,
        faults=faults or (),
        speed=speed,
        start_s=start,
        end_s=end,
        wait_s=wait,
        linger_s=linger,
        hold=hold,
    ) as bench:
        if hold:
            print(f"On the ground, shooting the {hold} reference into {camera} until Ctrl-C.", flush=True)
            with suppress(KeyboardInterrupt):
                bench.play()
            print(
                "Next: the same with `--hold white`."
                if hold == "dark"
                else "Next: start `fly`, and play with no --hold."
            )
            return
        fly = ["--settings", str(flight / "flight.toml"), "--camera", f"folder:{camera}", "--telemetry", telemetry]
        print(
            f"Playing for {(bench.last_s - bench.first_s) / speed:.0f} s to: grovewatch fly {join(fly)} --out DIR",
            flush=True,
        )
        with progress("Playing") as report:
            bench.play(report, lambda text: print(f"To the pilot: {text!r}", flush=True))
    print(f"Played {len(bench.exports.written)} whole shots, and heard {bench.heard.total()} messages back.")
    if bench.heard:
        print(f"Next, for a simulated flight: grovewatch score {join([str(flight)])} DIR")
    else:
        print("Next: start that `grovewatch fly` in another terminal, and play it again.")
