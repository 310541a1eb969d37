"""A block's picture: the mosaics of its latest sorties, moved as their trees were."""

import cv2
import numpy as np

from edge.arrays import Floats
from edge.errors import InputError
from edge.formats.results import MAX_MOSAIC_PIXELS
from edge.records.survey import Mosaic
from ground.survey.block import Block
from ground.survey.flight import Flight
from ground.survey.store import Store


def flights_with_mosaics(store: Store, block: Block) -> list[Flight]:
    """Those of the latest visit that has any."""
    flights = [flight for flight in block.by_time() if store.has_mosaic(flight.key)]
    return [flight for flight in flights if block.visit_of[flight.key] == block.visit_of[flights[-1].key]]


def block_mosaic(store: Store, block: Block) -> Mosaic:
    flights = flights_with_mosaics(store, block)
    if not flights:
        raise InputError(block.name, "it has no mosaic yet", "open the flight's results folder in the station")
    mosaics = [store.mosaic(flight.key) for flight in flights]
    if len(flights) == 1 and flights[0].record.placing is None:
        return mosaics[0]
    corners = [_corners(flight, mosaic) for flight, mosaic in zip(flights, mosaics, strict=True)]
    (west, south), (east, north) = np.min(corners, axis=(0, 1)), np.max(corners, axis=(0, 1))
    first = mosaics[0]
    size = np.array([east - west, north - south]) / (first.east - first.west, first.north - first.south)
    size *= first.image.shape[1::-1]
    columns, rows = np.ceil(size * min(1, np.sqrt(MAX_MOSAIC_PIXELS / size.prod()))).astype(int).tolist()
    whole = np.zeros((rows, columns, 4), np.uint8)
    for mosaic, placed in zip(mosaics, corners, strict=True):
        height, width = mosaic.image.shape[:2]
        source = np.array([(0, 0), (width, 0), (0, height)]) - 0.5  # Corners lie half a pixel from pixel centres.
        target = (placed[:3] - (west, north)) / (east - west, south - north) * (columns, rows) - 0.5
        matrix = cv2.getAffineTransform(source.astype(np.float32), target.astype(np.float32))
        moved = cv2.warpAffine(mosaic.image, matrix, (columns, rows))
        np.copyto(whole, moved, where=moved[..., 3:] == 255)
    return Mosaic(whole, float(south), float(west), float(north), float(east))


def _corners(flight: Flight, mosaic: Mosaic) -> Floats:
    """(4, 2) lon and lat on the block, in reading order."""
    lats, lons = (mosaic.north, mosaic.south), (mosaic.west, mosaic.east)
    return np.array([flight.on_block(lat, lon)[::-1] for lat in lats for lon in lons])
