"""The bench rig: a flight folder played to `fly` as a camera's exports and an autopilot's MAVLink."""
