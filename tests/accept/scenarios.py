"""The flights that the map is judged on. Each seed gives other orchards and other errors under the same names."""

from dataclasses import replace

from sim.scenario import EXACT, FIELD, seeded

REAL_TRACK = "data/telemetry/quad_auto_2014.tlog"
"""Within ../shared, for `SimulatedFlight(scenario, read_log(path))` or `simulate(out, scenario, telemetry=path)`."""

BLOCK = replace(FIELD, rows=8, trees_per_row=24)
BRAZIL = {"lat": -21.6, "lon": -48.4, "utc_offset_h": -3.0, "sun_azimuth_deg": 10.0, "start_s": 1_793_545_200.0}
SPAIN = {"lat": 39.3, "lon": -0.4, "utc_offset_h": 1.0, "sun_elevation_deg": 42.0, "start_s": 1_793_534_400.0}
INDIA = {"lat": 21.2, "lon": 78.6, "utc_offset_h": 5.5, "start_s": 1_793_516_380.0}

# fmt: off
FIELD_CONDITIONS = {
    "field": {},
    "large_crowns": {
        "rows": 7, "trees_per_row": 16, "crown_m": 4.1, "tree_spacing_m": 4.0, "row_spacing_m": 6.0, "weed_cover": 0.7,
        "diseased_share": 0.3, "compass_error_deg": 15.0, "row_heading_deg": 140.0,
    },
    "export": {**BRAZIL, "export": True, "clock_error_s": 40.0, "row_heading_deg": 10.0},
    "slope": {"slope_percent": 15.0, "uphill_deg": 100.0, "height_error_m": -1.0},
    "no_pan": {"pan": False, "row_heading_deg": 200.0},
    "rtk": {"rtk": True, "compass_error_deg": -6.0, "row_heading_deg": 90.0, "stray_trees": 2},
    "healthy": {"diseased_share": 0.0, "cloud_depth": 0.8, "light_drift": -0.25, "weed_cover": 0.4},
    "young_trees": {
        "crown_m": 1.25, "tree_spacing_m": 2.5, "row_spacing_m": 4.5, "gap_share": 0.1, "height_m": 40.0,
        "frames_per_s": 0.6, "row_heading_deg": 305.0,
    },
    "fixed_mount": {
        **SPAIN, "mount": "fixed", "rotation_deg": 90.0, "tilt_deg": (-1.5, 1.0), "tilt_wander_deg": 0.2,
        "frames_per_s": 1.0, "speed_m_s": 3.0, "clock_error_s": -0.8,
    },
    "rough_air": {
        "blurred_share": 0.06, "tilted_share": 0.04, "tilt_wander_deg": 0.8, "telemetry_delay_s": 0.2,
        "frames_per_s": 0.8, "pan_offset_px": (-12.0, 9.0),
    },
    "hedgerows_across": {
        "rows": 9, "crown_m": 2.7, "tree_spacing_m": 2.3, "row_spacing_m": 5.0, "lane_turn_deg": 70.0, "height_m": 60.0,
        "compass_error_deg": -24.0, "weed_cover": 0.5, "height_error_m": 3.0,
    },
    "early_log": {
        **INDIA, "export": True, "clock_error_s": -130.0, "log_lead_s": 300.0, "gnss_bias_m": (1.0, -0.7),
        "gnss_drift_m": 0.6, "slope_percent": 6.0, "row_heading_deg": 0.0,
    },
}
EXACT_CONDITIONS = {
    "gimbal": {},
    "fixed_mount": {"mount": "fixed"},
    "turned_camera": {"mount": "fixed", "rotation_deg": -90.0, "row_heading_deg": 180.0},
    "other_heading": {"row_heading_deg": 290.0, "lane_turn_deg": 35.0},
    "south_and_west": {**BRAZIL, "row_heading_deg": 155.0},
}
# fmt: on


def field_scenarios(seed):
    """Twelve flights with the errors of the field, by name."""
    return _named(BLOCK, FIELD_CONDITIONS, seed)


def exact_scenarios(seed):
    """Flights with exact telemetry, which check axes, signs and units."""
    return _named(replace(EXACT, rows=5, trees_per_row=14), EXACT_CONDITIONS, seed)


def large_block(seed):
    return seeded(replace(FIELD, rows=30, trees_per_row=125), seed)


def long_flight(seed):
    """Over 5,000 frames."""
    return seeded(replace(FIELD, rows=36, trees_per_row=125, frames_per_s=2.0, pan=False), seed)


def _named(base, conditions, seed):
    return {
        name: seeded(replace(base, **switches), 100 * seed + number)
        for number, (name, switches) in enumerate(conditions.items())
    }
