// A map layer that is one canvas. Leaflet slides it while the map pans, and it is painted again when the map rests.

const EQUATOR_M = 40_075_017;

/** Kept on the thing itself, which is replaced whenever it moves. */
const worldPlace = (thing) => (thing.world ??= L.CRS.EPSG3857.latLngToPoint(L.latLng(thing.lat, thing.lon), 0));

/** Turns anything with a `lat` and a `lon` into the layer's pixels. */
export function viewOf(map) {
  const scale = 2 ** map.getZoom();
  const origin = map.getPixelOrigin();
  return {
    pixelsPerMetre: (256 * scale) / (EQUATOR_M * Math.cos((map.getCenter().lat * Math.PI) / 180)),
    at(thing) {
      const { x, y } = worldPlace(thing);
      return [x * scale - origin.x, y * scale - origin.y];
    },
  };
}

/** `paint(pen, view)` draws the whole layer. This leans on the inside of Leaflet 1.9's own canvas renderer. */
export function canvasLayer(paint, options) {
  const Layer = L.Canvas.extend({
    _draw() {
      const { min, max } = this._bounds;
      const holds = ([x, y]) => x > min.x && x < max.x && y > min.y && y < max.y;
      paint(this._ctx, { ...viewOf(this._map), holds });
    },
    repaint() {
      if (!this._map._animatingZoom) this._redrawRequest ||= L.Util.requestAnimFrame(this._redraw, this);
    },
  });
  return new Layer({ padding: 0.15, ...options });
}
