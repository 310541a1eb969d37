"""Where each frame lies: images hold the map together, and telemetry says where the map is."""
