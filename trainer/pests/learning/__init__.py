"""Telling the target pest from whatever else a trap holds."""
