"""What the station knows: blocks, the flights laid on them, and what the crew found."""
