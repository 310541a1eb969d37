"""The block's mosaic for a GIS."""

from ground.survey.block import Block
from ground.survey.mosaic import block_mosaic
from ground.survey.store import Store


def geotiff(store: Store, block: Block) -> bytes:
    from rasterio.io import MemoryFile  # GDAL is slow to load, and nothing else needs it.
    from rasterio.transform import Affine

    mosaic = block_mosaic(store, block)
    rows, columns = mosaic.image.shape[:2]
    across, down = (mosaic.east - mosaic.west) / columns, (mosaic.south - mosaic.north) / rows
    with MemoryFile() as memory:
        with memory.open(
            driver="GTiff", width=columns, height=rows, count=4, dtype="uint8",
            crs="EPSG:4326", transform=Affine(across, 0, mosaic.west, 0, down, mosaic.north),
            photometric="RGB", alpha="YES", compress="deflate", predictor=2, tiled=True,
        ) as file:  # fmt: skip
            file.write(mosaic.image.transpose(2, 0, 1)[[2, 1, 0, 3]])
            file.update_tags(TIFFTAG_IMAGEDESCRIPTION=f"{block.name}. {block.corner_sentence()}")
        return bytes(memory.read())
