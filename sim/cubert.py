"""Shots as Cubert's software writes them. The project's own ENVI writer is tidier, and would hide a reader's faults."""

from datetime import UTC, datetime
from pathlib import Path

from edge.records.frame import Cube, Frame


def write_shot(folder: Path, frame: Frame) -> None:
    write_cube(folder / frame.name, frame.cube)
    if frame.pan is not None:
        (folder / f"{frame.name}.jpg").write_bytes(frame.pan)
    if frame.clock == "local":
        # The pan-sharpened cube itself is left out, as crews do: it is 278 MB a shot.
        stamp = f" {time_stamp(frame.time_s)}, \n Comment: "
        wavelengths = [0.0, *frame.cube.wavelengths_nm]
        (folder / f"{frame.name}_highres.hdr").write_bytes(_header(stamp, 1000, wavelengths, "um", reflectance=True))


def write_cube(stem: Path, cube: Cube) -> None:
    stem.with_suffix(".cue").write_bytes(cube.values.astype("<u2", copy=False).tobytes())
    size, micrometres = cube.values.shape[1], (cube.wavelengths_nm / 1000).tolist()
    header = _header(" Date: \n Time: ", size, micrometres, "µm", reflectance=cube.reflectance_scale is not None)
    stem.with_suffix(".hdr").write_bytes(header)


def time_stamp(time_s: float) -> str:
    """As a header gives it: month first, and a twelve-hour clock with a lone A or P."""
    moment = datetime.fromtimestamp(round(time_s, 2), UTC)
    clock = f"{int(f'{moment:%I}')}:{moment:%M:%S}.{moment.microsecond // 10_000:02d} {'AP'[moment.hour >= 12]}"
    return f"Date: {moment:%m/%d/%Y}, \n Time: {clock}"


def _header(description: str, size: int, wavelengths: list[float], units: str, *, reflectance: bool) -> bytes:
    listed = "\t,".join(f"{wavelength:g}" for wavelength in wavelengths)
    titles = f"z plot titles = {{wavelength [{units}]!N, reflectance [%*100]}}\n" if reflectance else ""
    return (
        f"ENVI\ndescription = {{\n{description}}}\n\nsamples ={size}\nlines   ={size}\nbands   ={len(wavelengths)}\n"
        f"header offset = 0\nfile type = ENVI Standard\ndata type = 12\ninterleave = bsq\n{titles}byte order = 0\n"
        f"Wavelength = {{{listed}}}\nwavelength units = {units}\n"
    ).encode()
