"""From frames and poses to a tree map, with no files, sockets or clock."""
