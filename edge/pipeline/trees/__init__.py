"""From crowns in frames to trees with verdicts and numbers."""
