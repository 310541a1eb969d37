"""Pictures made on board: thumbnails, the mosaic and the block."""
