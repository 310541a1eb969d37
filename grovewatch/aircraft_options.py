"""Options of the commands that run on the aircraft. Each stands in for a setting."""

from pathlib import Path
from typing import Annotated

from typer import Option

SettingsFile = Annotated[Path, Option(metavar="FILE", help="The aircraft's settings; see docs/settings.md.")]
CameraName = Annotated[str | None, Option(metavar="cuvis|folder:DIR", help="The SDK, or where shots are exported.")]
TelemetryAddress = Annotated[
    str | None, Option(metavar="ADDRESS", help="A serial port, udpin:HOST:PORT, udpout:HOST:PORT or tcp:HOST:PORT.")
]
ModelFile = Annotated[Path | None, Option(metavar="M", help="Without one, trees are compared with the block.")]
PublishAddress = Annotated[str | None, Option(metavar="tcp://HOST:PORT", help="Send trees as they are found.")]
