"""What `grovewatch info` says of a file or folder. Each reader is imported only when its kind is met."""

from collections.abc import Callable
from pathlib import Path

from edge.errors import InputError

Description = dict[str, object]


def describe(path: Path) -> Description:
    """Facts by name, fit for JSON; `type` says what it is."""
    path.stat()  # A mistyped name is reported as that.
    kind, describer = _recognise(path)
    return {"type": kind} | describer(path)


def _recognise(path: Path) -> tuple[str, Callable[[Path], Description]]:
    suffix = path.suffix.lower()
    if path.is_dir():
        from edge.formats.flight import describe_flight

        return "flight", describe_flight
    if suffix == ".onnx":
        return "model", _describe_model
    if suffix == ".npz":
        from edge.formats.gallery import describe_gallery, is_gallery
        from edge.formats.patches import describe_patches

        return ("gallery", describe_gallery) if is_gallery(path) else ("patches", describe_patches)
    from edge.formats.envi import DATA_SUFFIXES, header_path

    if suffix == ".tlog" or (suffix == ".bin" and not header_path(path)):
        from edge.formats.telemetry_log import describe_log

        return "telemetry", describe_log
    if header_path(path) or suffix in {*DATA_SUFFIXES, ".cu3s"} - {""}:
        return "cube", _describe_cube
    remedy = "give an ENVI cube, a .tlog or .bin log, an .onnx model, patches, a gallery or a flight folder"
    raise InputError(path, "it is not a kind of file that Grovewatch describes", remedy)


def _describe_cube(path: Path) -> Description:
    from edge.formats.cubert import find_shots, shot_time
    from edge.formats.envi import header_path, locate, read_cube

    header, data = locate(path)
    bands, lines, samples = header.shape
    known_nm = header.wavelengths_nm[header.wavelengths_nm > 0].tolist() or [None]
    scale = header.reflectance_scale
    if data and not scale and header.dtype.kind == "f":
        scale = read_cube(path, mapped=True).reflectance_scale
    shot = next((shot for shot in find_shots(path.parent) if shot.header == header_path(path)), None)
    taken = shot_time(shot) if shot else header.local_time
    return {
        "lines": lines,
        "samples": samples,
        "bands": bands,
        "first_nm": known_nm[0],
        "last_nm": known_nm[-1],
        "bad_bands_nm": header.wavelengths_nm[list(header.bad_bands)].tolist(),
        "data_type": header.dtype.name,
        "interleave": header.interleave,
        "values": "reflectance" if scale else "raw counts" if data or header.dtype.kind != "f" else None,
        "reflectance_scale": scale,
        "exposure_ms": header.exposure_ms,
        "local_time": taken and taken.isoformat(timespec="milliseconds"),
        "data_file": data and data.name,
        "pan_image": shot and shot.pan and shot.pan.name,
    }


def _describe_model(path: Path) -> Description:
    from edge.formats.model import read_model

    model = read_model(path)
    card = model.card
    return {
        "version": card.version,
        "kind": card.kind,
        "bands": len(card.wavelengths_nm),
        "wavelengths_nm": card.wavelengths_nm,
        "classes": card.classes,
        "healthy": card.healthy,
        "alert_classes": card.alert_classes,
        "threshold": card.threshold,
        "validation": card.validation,
        "notes": card.notes,
        "patch": card.patch and (card.patch.lines, card.patch.samples),
        "pixel_m": card.patch and card.patch.pixel_m,
        "code_bits": card.code_bits,
        "runs_on": "the fused kernel" if card.layers else "onnxruntime",
        "size_bytes": len(model.graph),
    }
