"""From MAVLink bytes to samples. A live link and a recording go through the same code, and so give the same samples."""
