"""All that runs on the aircraft."""
