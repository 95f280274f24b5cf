// Floats from the server. Places count in the pixels of the whole picture, of which this may be a coarse part.

const MOST_SAMPLES = 150000;

export class Picture {
  constructor(values, facts) {
    this.values = values;
    this.facts = facts;
    ({width: this.width, height: this.height, x: this.x, y: this.y, axis: this.axis} = facts);
    this.whole = [facts.whole_width, facts.whole_height];
    this.step = [facts.step, facts.step];
  }

  get isExact() {
    return this.step[0] === 1 && this.step[1] === 1;
  }

  // Undefined outside it.
  valueAt(x, y) {
    const column = Math.floor((x - this.x) / this.step[0]);
    const row = Math.floor((y - this.y) / this.step[1]);
    const inside = column >= 0 && column < this.width && row >= 0 && row < this.height;
    return inside ? this.values[row * this.width + column] : undefined;
  }

  // Finite values from all over it, in order.
  get samples() {
    if (!this.sorted) {
      const count = Math.min(this.values.length, MOST_SAMPLES);
      // The golden ratio falls into step with no width.
      const place = (i) => (count < MOST_SAMPLES ? i : Math.floor(((i * 0.6180339887498949) % 1) * this.values.length));
      const some = new Float32Array(count);
      for (let i = 0; i < count; i++) some[i] = this.values[place(i)];
      this.sorted = some.filter(Number.isFinite).sort();
    }
    return this.sorted;
  }

  // The values that leave out the share `outliers` at either end.
  range(outliers) {
    const {samples} = this;
    const skipped = Math.floor(outliers * samples.length);
    const [low, high] = samples.length ? [samples[skipped], samples[samples.length - 1 - skipped]] : [0, 0];
    if (high > low) return {low, high};
    return outliers > 0 ? this.range(0) : {low: low - 1, high: low + 1};
  }

  // A canvas of its own size.
  inGrey({low, high}) {
    if (this.drawn && this.drawn.low === low && this.drawn.high === high) return this.canvas;
    const {values, width, height} = this;
    const image = new ImageData(width, height);
    const pixels = new Uint32Array(image.data.buffer);
    const factor = 256 / (high - low);
    for (let i = 0; i < values.length; i++) {
      const level = (values[i] - low) * factor;
      pixels[i] = 0xff000000 | (0x010101 * (level > 0 ? Math.min(level, 255) | 0 : 0));
    }
    this.canvas = this.canvas || Object.assign(document.createElement('canvas'), {width, height});
    this.canvas.getContext('2d').putImageData(image, 0, 0);
    this.drawn = {low, high};
    return this.canvas;
  }

  minus(other) {
    if (other.width !== this.width || other.height !== this.height) {
      throw new Error('the two slices differ in size, so they have no difference');
    }
    return new Picture(this.values.map((value, i) => value - other.values[i]), this.facts);
  }
}
