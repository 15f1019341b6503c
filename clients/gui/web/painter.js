'use strict';

// Reads the messages of frame_encoder.h, and draws their shapes as platform/rasterizer.cc does. It
// needs no GPU. Pixels and colours are both 0xAABBGGRR.

const RECT = 0, GLYPH = 1, CORNER = 2;
const LOOK_SIZE = 6, SHAPE_SIZE = 4, CORNER_STEPS = 256, GLYPH_OVERSAMPLING = 3;

// `alpha` is from 0 to 255. Red and blue share one multiplication.
function blend(below, color, alpha) {
  alpha += alpha >> 7;
  const redBlue = Math.imul(color & 0xff00ff, alpha) + Math.imul(below & 0xff00ff, 256 - alpha);
  const green = (color & 0xff00) * alpha + (below & 0xff00) * (256 - alpha);
  return (redBlue & 0xff00ff00 | green & 0xff0000) >>> 8 | 0xff000000;
}

function fillSpan(pixels, from, to, color) {
  const alpha = color >>> 24;
  if (alpha < 255) {
    for (let i = from; i < to; ++i) pixels[i] = blend(pixels[i], color, alpha);
  } else if (to - from > 32) {
    pixels.fill(color, from, to);
  } else {
    for (let i = from; i < to; ++i) pixels[i] = color;
  }
}

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const pixelAfter = position => Math.floor(position + 0.51);
const edgeX = (upper, lower, y) =>
    upper.x + (lower.x - upper.x) * clamp((y - upper.y) / (lower.y - upper.y), 0, 1);

// The corners are from the top down. It takes the colour of the most opaque, and varies the alpha.
function fillTriangle(pixels, stride, [a, b, c], clip) {
  const color = Math.max(a.color >>> 0, b.color >>> 0, c.color >>> 0) | 0;
  const plain = a.color === b.color && a.color === c.color;
  const px = b.x - a.x, py = b.y - a.y, qx = c.x - a.x, qy = c.y - a.y;
  const area = px * qy - py * qx || Infinity;
  const base = a.color >>> 24, toP = (b.color >>> 24) - base, toQ = (c.color >>> 24) - base;
  const perX = (toP * qy - toQ * py) / area, perY = (toQ * px - toP * qx) / area;
  const middle = pixelAfter(b.y), bottom = Math.min(pixelAfter(c.y), clip.bottom);
  for (let y = Math.max(pixelAfter(a.y), clip.top); y < bottom; ++y) {
    const centre = y + 0.5, row = y * stride, along = edgeX(a, c, centre);
    const across = y < middle ? edgeX(a, b, centre) : edgeX(b, c, centre);
    const left = Math.max(pixelAfter(Math.min(along, across)), clip.left);
    const right = Math.min(pixelAfter(Math.max(along, across)), clip.right);
    if (plain) fillSpan(pixels, row + left, row + right, color);
    for (let x = left; !plain && x < right; ++x) {
      const alpha = clamp(base + perX * (x + 0.5 - a.x) + perY * (centre - a.y), 0, 255) | 0;
      pixels[row + x] = blend(pixels[row + x], color, alpha);
    }
  }
}

function joined(first, second) {
  if (second.length === 0) return first;
  const both = new first.constructor(first.length + second.length);
  both.set(first);
  both.set(second, first.length);
  return both;
}

class Painter {
  constructor(canvas) {
    this.canvas = canvas;
    this.context = canvas.getContext('2d', {alpha: false});
  }

  // Every message must be read, in order, whether or not it is painted.
  read(bytes) {
    let at = 0;
    const number = () => {
      let value = 0, shift = 0;
      do {
        value |= (bytes[at] & 0x7f) << shift;
        shift += 7;
      } while (bytes[at++] & 0x80);
      return value >>> 1 ^ -(value & 1);
    };
    const numbers = count => {
      const values = new Int32Array(count);
      for (let i = 0; i < count; ++i) values[i] = number();
      return values;
    };
    if (number()) {
      this.looks = this.shapes = new Int32Array();
      this.atlas = new Uint8Array();
    }
    [this.width, this.height, this.atlasWidth] = numbers(3);
    this.looks = joined(this.looks, numbers(number() * LOOK_SIZE));
    const first = this.shapes.length;
    const shapes = new Int32Array(first + number() * SHAPE_SIZE);
    shapes.set(this.shapes);
    const spelled = number(), columns = numbers(spelled * SHAPE_SIZE);
    for (let to = first, next = 0; to < shapes.length;) {
      for (const end = next + number(); next < end; ++next) {
        for (let i = 0; i < SHAPE_SIZE; ++i) shapes[to++] = columns[i * spelled + next];
      }
      const end = to + number() * SHAPE_SIZE, distance = number() * SHAPE_SIZE;
      for (; to < end; ++to) shapes[to] = shapes[to - distance];
    }
    this.shapes = shapes.subarray(first);
    this.atlas = joined(this.atlas, bytes.subarray(at));
  }

  paint() {
    if (this.image?.width !== this.width || this.image?.height !== this.height) {
      this.canvas.width = this.width;
      this.canvas.height = this.height;
      this.image = new ImageData(this.width, this.height);
    }
    this.draw(new Int32Array(this.image.data.buffer));
    this.context.putImageData(this.image, 0, 0);
  }

  draw(pixels) {
    const {shapes, looks, atlas, atlasWidth, width: stride} = this;
    let x = 0, y = 0, cornerX = 0, cornerY = 0, corners = [], clip;
    for (let i = 0; i < shapes.length; i += SHAPE_SIZE) {
      const look = shapes[i] * LOOK_SIZE, kind = looks[look], color = looks[look + 1];
      const width = looks[look + 2] + shapes[i + 3], height = looks[look + 3];
      const u = looks[look + 4], v = looks[look + 5];
      if (kind === RECT || kind === GLYPH) {
        x += shapes[i + 1];
        y += shapes[i + 2];
        const alpha = (color >>> 24) + 1;
        for (let row = 0, from = y * stride + x; row < height; ++row, from += stride) {
          if (kind === RECT) {
            fillSpan(pixels, from, from + width, color);
            continue;
          }
          let sample = (v + row) * atlasWidth + u;
          for (let p = from; p < from + width; ++p, sample += GLYPH_OVERSAMPLING) {
            if (atlas[sample]) pixels[p] = blend(pixels[p], color, atlas[sample] * alpha >> 8);
          }
        }
        x += width;
      } else if (kind === CORNER) {
        cornerX += shapes[i + 1];
        cornerY += shapes[i + 2];
        if (corners.push({x: cornerX / CORNER_STEPS, y: cornerY / CORNER_STEPS, color}) === 3) {
          fillTriangle(pixels, stride, corners, clip);
          corners = [];
        }
      } else {
        clip = {left: u, top: v, right: u + width, bottom: v + height};
      }
    }
  }
}
