"""From a trap photo to the outline of each insect. It needs no training, and imports nothing slow."""
