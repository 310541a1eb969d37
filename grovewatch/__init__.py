"""Grovewatch: find suspect citrus trees from the air, before the aircraft lands."""
