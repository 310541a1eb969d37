"""Flight plans for a pilot to load. Nothing here talks to an aircraft."""
