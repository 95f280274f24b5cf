// A canvas that shows a picture through a camera. Panes that share a camera move together.
import {beginDrawing, clamp, make, placeIn, stroke} from './dom.js';
import {emit} from './state.js';

export class Camera {
  constructor() {
    this.fit();
  }

  // The middle is in shares of the whole picture, so that it survives binning.
  fit() {
    this.middle = [0.5, 0.5];
    this.zoom = 1;
  }
}

export class Pane {
  // `grey` gives the values for black and white. With `stretch`, pixels need not be square.
  constructor({camera, grey, caption = '', stretch = false, names = ['x', 'y']}) {
    Object.assign(this, {camera, grey, stretch, names, picture: null, overlay: null, onClick: null});
    this.canvas = make('canvas');
    this.caption = make('span', {className: 'caption'}, caption);
    this.element = make('div', {className: 'pane'}, this.canvas, this.caption);
    this.canvas.addEventListener('wheel', (event) => this.onWheel(event), {passive: false});
  }

  get size() {
    return [this.canvas.clientWidth, this.canvas.clientHeight];
  }

  // The page's pixels for one of the picture, across and down.
  get scale() {
    const fitting = this.size.map((size, i) => (0.97 * size) / this.picture.whole[i]);
    return fitting.map((own) => this.camera.zoom * (this.stretch ? own : Math.min(...fitting)));
  }

  toScreen(place) {
    const {scale, size} = this;
    return place.map((at, i) => size[i] / 2 + (at - this.camera.middle[i] * this.picture.whole[i]) * scale[i]);
  }

  toPicture(place) {
    const {scale, size} = this;
    return place.map((at, i) => (at - size[i] / 2) / scale[i] + this.camera.middle[i] * this.picture.whole[i]);
  }

  placeOf(event) {
    return this.toPicture(placeIn(this.canvas, event));
  }

  // Moves the camera until the place `held` of the picture lies at `place`.
  drag(held, place) {
    const {camera, picture} = this;
    camera.middle = camera.middle.map((share, i) => clamp(share + (held[i] - place[i]) / picture.whole[i], 0, 1));
    emit('camera');
  }

  zoomBy(factor) {
    const most = Math.max((64 * this.camera.zoom) / Math.min(...this.scale), 1);
    this.camera.zoom = clamp(this.camera.zoom * factor, 0.25, most);
  }

  onWheel(event) {
    event.preventDefault();
    if (!this.picture) return;
    const held = this.placeOf(event);
    this.zoomBy(Math.exp(-event.deltaY * (event.deltaMode ? 0.06 : 0.002)));
    this.drag(held, this.placeOf(event));
  }

  // Through places of the picture.
  line(places, color, dashes) {
    const points = places.map((place) => this.toScreen(place));
    this.context.lineWidth = 3.5;
    stroke(this.context, points, '#0006', dashes);
    this.context.lineWidth = 1.75;
    stroke(this.context, points, color, dashes);
  }

  box([left, top], [right, bottom], color, dashes) {
    this.line([[left, top], [right, top], [right, bottom], [left, bottom], [left, top]], color, dashes);
  }

  draw() {
    const {picture} = this;
    this.context = beginDrawing(this.canvas).context;
    if (!picture) return;
    const [across, down] = this.scale.map((scale, i) => scale * picture.step[i]);
    // Enlarged pixels stay squares, as they are what was computed.
    this.context.imageSmoothingEnabled = Math.min(across, down) * devicePixelRatio < 2;
    this.context.imageSmoothingQuality = Math.min(across, down) * devicePixelRatio < 1 ? 'medium' : 'low';
    const corner = this.toScreen([picture.x, picture.y]);
    this.context.drawImage(picture.inGrey(this.grey), ...corner, picture.width * across, picture.height * down);
    if (this.overlay) this.overlay(this);
  }
}
