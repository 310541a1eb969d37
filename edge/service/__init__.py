"""The one loop, and what surrounds it on the aircraft."""
