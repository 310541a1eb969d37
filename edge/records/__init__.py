"""The frozen records that pass between drivers, the pipeline, the link and the ground."""
