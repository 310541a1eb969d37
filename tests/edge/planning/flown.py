"""A plan as an aircraft would fly it, measured from the file alone, on the ellipsoid."""

import json

import numpy as np
from pyproj import Geod

EARTH = Geod(ellps="WGS84")


def places(points, origin):
    """(n, 2) as (lat, lon), from east + north·j in metres."""
    points = np.asarray(points, complex)
    lat, lon = np.full((2, len(points)), np.array(origin)[:, None])
    return np.column_stack(EARTH.fwd(lon, lat, 90 - np.angle(points, deg=True), abs(points))[1::-1])


def metres(degrees, origin):
    lat, lon = np.array(degrees).T
    azimuth, _, distance = EARTH.inv(np.full_like(lon, origin[1]), np.full_like(lat, origin[0]), lon, lat)
    return distance * np.exp(1j * np.radians(90 - azimuth))


class Flown:
    def __init__(self, plan, origin):
        items = json.loads(plan)["mission"]["items"]
        stops = np.array([item["params"] for item in items if item["command"] in (16, 22)], float)
        (self.speed_m_s,) = [item["params"][1] for item in items if item["command"] == 178]
        self.path, self.heights_m, self.holds_s = metres(stops[:, 4:6], origin), set(stops[:, 6]), stops[:, 0]
        self.level_s = abs(np.diff(self.path)).sum() / self.speed_m_s + self.holds_s.sum()

    def distances_m(self, points):
        """From each point to the path."""
        start, step = self.path[:-1], np.diff(self.path) + 1e-9
        offset = np.asarray(points)[:, None] - start
        return abs(offset - step * np.clip((offset / step).real, 0, 1)).min(axis=1)
