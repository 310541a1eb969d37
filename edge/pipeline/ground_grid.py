"""Metres east and north of a point near the block."""

from typing import TypeVar

from pyproj import Proj

from edge.arrays import Floats

Value = TypeVar("Value", float, Floats)


class Grid:
    """An azimuthal equidistant plane, true to a millimetre for kilometres around its origin, anywhere on Earth."""

    def __init__(self, lat: float, lon: float) -> None:
        self._projection = Proj(proj="aeqd", lat_0=lat, lon_0=lon, ellps="WGS84")

    def to_metres(self, lat: Value, lon: Value) -> tuple[Value, Value]:
        """(east, north)"""
        east, north = self._projection(lon, lat)
        return east, north

    def to_degrees(self, east_m: Value, north_m: Value) -> tuple[Value, Value]:
        """(lat, lon)"""
        lon, lat = self._projection(east_m, north_m, inverse=True)
        return lat, lon
