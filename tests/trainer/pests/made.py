"""Photos, boxes and records for the pest tests."""

import cv2
import numpy as np

from sim.traps import Trap, render_trap
from trainer.pests.counting.insects import find_insects
from trainer.pests.counting.photo import to_working_size

WHITE, BROWN = (235, 235, 235), (50, 35, 30)


def count(rgb):
    return len(find_insects(to_working_size(rgb)).insects)


def sheet(*ovals, paper=WHITE):
    """A plain trap that fills the frame, with ovals given as (column, row, length, width, degrees[, colour])."""
    rgb = np.full((1200, 1600, 3), paper, np.uint8)
    for x, y, length, width, degrees, *colour in ovals:
        cv2.ellipse(rgb, ((x, y), (length, width), float(degrees)), colour[0] if colour else BROWN, -1, cv2.LINE_AA)
    return rgb


def row_of(insects):
    return sheet(*((200 + 120 * place, 600, 70, 28, 40 * place) for place in range(insects)))


def save(path, rgb):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(path.suffix, rgb[..., ::-1])[1].tobytes())
    return path


def voc(boxes, names, size=(1600, 1200)):
    objects = "".join(
        f"<object><name>{name}</name><bndbox><xmin>{left}</xmin><ymin>{top}</ymin>"
        f"<xmax>{right}</xmax><ymax>{bottom}</ymax></bndbox></object>"
        for (left, top, right, bottom), name in zip(boxes, names, strict=True)
    )
    return f"<annotation><size><width>{size[0]}</width><height>{size[1]}</height></size>{objects}</annotation>"


def save_labelled(path, seed, insects=30):
    trap = Trap(insects, "card" if seed % 2 else "dish", seed, (1200, 900), insect_length=0.035, touching=0.1)
    photo = render_trap(trap)
    save(path, photo.rgb).with_suffix(".xml").write_text(voc(photo.boxes, photo.species, trap.size_px))
    return photo


def retaken(rgb, random):
    """The same trap at another size, turn and distance, under other light, on another table."""
    side = int(random.choice([500, 800, 1200, 2000]))
    width = int(side * random.choice([1, 4 / 3]))
    turn = cv2.getRotationMatrix2D((side / 2, side / 2), random.uniform(0, 360), random.uniform(0.75, 1.15))
    turn[0, 2] += (width - side) / 2
    rgb = cv2.resize(rgb, (side, side), interpolation=cv2.INTER_AREA)
    rgb = cv2.warpAffine(rgb, turn, (width, side), borderValue=[int(random.choice([0, 120, 255]))] * 3)
    rgb = cv2.LUT(rgb, (255 * np.linspace(0, 1, 256) ** random.uniform(0.7, 1.4)).astype(np.uint8))
    y, x = np.ogrid[-1 : 1 : side * 1j, -1 : 1 : width * 1j]
    light = random.uniform(0.5, 1.15) * (1 + random.uniform(-0.3, 0.3) * x + random.uniform(-0.2, 0.2) * y)
    rgb = np.clip(rgb * light[..., None] * random.uniform(0.85, 1.1, 3), 0, 255).astype(np.uint8)
    return cv2.imdecode(cv2.imencode(".jpg", rgb, [cv2.IMWRITE_JPEG_QUALITY, 80])[1], cv2.IMREAD_COLOR)


def weekly_records(years=4, seed=0):
    """(year, week, count, rain) rows of a seasonal pest that thrives in the week after rain."""
    random = np.random.default_rng(seed)
    week = np.arange(52 * years)
    rain = random.gamma(2, 10, len(week)).round(1)
    roots = 8 + 5 * np.sin(2 * np.pi * week / 52) + 0.2 * np.roll(rain, 1) + random.normal(0, 0.7, len(week))
    return [[2001 + at // 52, 1 + at % 52, round(roots[at] ** 2), rain[at]] for at in week]


def save_table(path, header, rows):
    path.write_text("\n".join(",".join(map(str, row)) for row in [header.split(","), *rows]))
    return path
