import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

from edge.errors import InputError
from grovewatch.options import Json, Overwrite


def plan(
    outline: Annotated[Path, Argument(help="The block: GeoJSON, KML, KMZ, a CSV of lat and lon, or a .plan.")],
    out: Annotated[Path, Option(metavar="DIR", help="Where the plans go, one for each battery.")] = Path("plans"),
    settings: Annotated[Path | None, Option(metavar="FILE", help="The aircraft's settings, for its camera.")] = None,
    home: Annotated[str | None, Option(metavar="LAT,LON", help="Take-off. Default: the first corner.")] = None,
    height: Annotated[float, Option(help="Metres above take-off.")] = 50,
    speed: Annotated[float | None, Option(help="Metres a second. Default: 2, or more to save batteries.")] = None,
    heading: Annotated[float | None, Option(help="Of the lanes, from north. Default: along the block.")] = None,
    overlap: Annotated[float, Option(help="Percent along a lane, at the least: 55 to 95.")] = 75,
    side_overlap: Annotated[float, Option(help="Percent between lanes, at the least: 35 to 95.")] = 60,
    battery_minutes: Annotated[float, Option(help="From full to empty, with the camera aboard.")] = 16,
    min_height: Annotated[float, Option(help="The lowest height to accept.")] = 30,
    max_height: Annotated[float, Option(help="The greatest height to accept.")] = 120,
    as_json: Json = False,
    overwrite: Overwrite = False,
) -> None:
    """Turn a block's outline into QGroundControl plans."""
    import msgspec

    from edge.formats.files import refuse_to_overwrite
    from edge.formats.settings import Settings, read_settings
    from edge.planning.block import Pattern, plan_block, write_sorties
    from edge.planning.limits import RESERVE, Limits

    limits = Limits(height_m=height, min_height_m=min_height, max_height_m=max_height, battery_min=battery_minutes)
    pattern = Pattern(overlap=overlap / 100, side_overlap=side_overlap / 100, speed_m_s=speed, heading_deg=heading)
    chosen = read_settings(settings) if settings else Settings()
    refuse_to_overwrite(out, overwrite=overwrite)
    block, sorties = plan_block(outline, chosen.camera, pattern, limits, _place(home) if home else None)
    paths = write_sorties(out, sorties)
    if as_json:
        echo(msgspec.json.encode(msgspec.to_builtins(block) | {"plans": list(map(str, paths))}))
        return
    echo(f"Block      {block.area_ha:g} ha, flown {block.height_m:g} m above take-off at {block.speed_m_s:g} m/s")
    echo(f"Take-off   {block.home[0]:.6f}, {block.home[1]:.6f}{'' if home else ' (the first corner; see --home)'}")
    echo(f"Lanes      {block.lanes}, {block.lane_spacing_m:g} m apart, heading {block.heading_deg:g}°")
    echo(f"Overlap    {block.overlap:.0%} along a lane, {block.side_overlap:.0%} between lanes")
    echo(f"Frames     {block.frames} at {block.frames_per_s:g} a second, up to {block.gigabytes:g} GB")
    echo(f"Batteries  {block.batteries}, each landing with at least {RESERVE:.0%} left")
    for path, sortie in zip(paths, sorties, strict=True):
        echo(f"  {path}  {sortie.duration_s / 60:.1f} min")
    echo("Plans know no terrain or obstacles.")
    if chosen.aircraft.keys:
        then = f"`grovewatch calibrate --settings {shlex.quote(str(settings))}` on the aircraft"
    else:
        then = "`grovewatch pair`, unless the aircraft has its keys already"
    echo(f"Next: look over each plan in QGroundControl, then run {then}.")


def _place(text: str) -> tuple[float, float]:
    try:
        lat, lon = map(float, text.replace(",", " ").split())
    except ValueError:
        lat = lon = float("nan")
    if not (abs(lat) <= 90 and abs(lon) <= 180):
        raise InputError("--home", f"{text!r} is no latitude and longitude", "write it like 23.4995,114.4694")
    return lat, lon
