// The values for black and white, chosen on the histogram of the picture on show.
import {ACCENT, MARK, beginDrawing, byId, placeIn, press, short, stroke} from './dom.js';
import {stage} from './stage.js';
import {emit, on, setOptions, state} from './state.js';

const BINS = 130;
const OUTLIERS = 0.002;

// What the histogram's width stands for. It stays while a limit is dragged.
let span = {low: 0, high: 1};
let dragged = null;

export const newGrey = () => ({low: 0, high: 1, isAuto: true, isNew: true});

function pictureOnShow() {
  const panes = stage.panes.filter((pane) => pane.picture && pane.grey === stage.tab.grey);
  return panes.length ? (panes.find((pane) => pane.isMain) || panes[0]).picture : null;
}

// Small changes are ignored: a window that moves would hide what a control does.
function follow(picture) {
  const {grey} = stage.tab;
  const {low, high} = picture.range(OUTLIERS);
  const change = (Math.abs(low - grey.low) + Math.abs(high - grey.high)) / (high - low);
  if (grey.isAuto && (grey.isNew || change > 0.3)) {
    const digits = 3 + Math.max(Math.ceil(Math.log10(Math.max(-low, high) / (high - low))), 0);
    Object.assign(grey, {low: Number(short(low, digits)), high: Number(short(high, digits)), isNew: false});
  }
}

function drawBars(context, samples, width, height) {
  const counts = new Array(BINS).fill(0);
  for (const value of samples) {
    const bin = Math.floor(((value - span.low) / (span.high - span.low)) * BINS);
    if (bin >= 0 && bin < BINS) counts[bin]++;
  }
  const top = Math.log1p(Math.max(...counts, 1)) * 1.08;
  context.beginPath();
  context.moveTo(0, height);
  counts.forEach((count, bin) => {
    for (const side of [0, 1]) context.lineTo(((bin + side) * width) / BINS, height * (1 - Math.log1p(count) / top));
  });
  context.lineTo(width, height);
  context.fillStyle = '#8b95a3';
  context.fill();
}

function draw() {
  const picture = pictureOnShow();
  const {grey, showsSlices} = stage.tab;
  const {context, width, height} = beginDrawing(byId('histogram'));
  press(byId('auto-window'), grey.isAuto);
  byId('export-range').hidden = !showsSlices;
  if (!picture) return;
  if (!dragged) {
    const all = picture.range(OUTLIERS / 20);
    const [low, high] = [Math.min(all.low, grey.low), Math.max(all.high, grey.high)];
    span = {low: low - 0.06 * (high - low), high: high + 0.06 * (high - low)};
  }
  const at = (value) => ((value - span.low) / (span.high - span.low)) * width;

  drawBars(context, picture.samples, width, height);
  context.fillStyle = '#0c0e11aa';
  context.fillRect(0, 0, at(grey.low), height);
  context.fillRect(at(grey.high), 0, width, height);
  context.lineWidth = 2;
  for (const end of ['low', 'high']) {
    stroke(context, [[at(grey[end]), 0], [at(grey[end]), height]], ACCENT);
    context.fillStyle = ACCENT;
    context.fillRect(at(grey[end]) - 3, height / 2 - 9, 6, 18);
    byId(end).value = grey[end];
  }
  context.lineWidth = 6;
  const exported = showsSlices && state.options.range ? state.options.range.split(':') : [];
  stroke(context, exported.map((end) => [at(end), 0]), MARK);
}

function setLimit(end, value) {
  const {grey} = stage.tab;
  const isInOrder = end === 'low' ? value < grey.high : value > grey.low;
  if (Number.isFinite(value) && isInOrder) Object.assign(grey, {[end]: value, isAuto: false});
  emit('grey');
}

function beginDragging(canvas) {
  const valueOf = (event) => span.low + (placeIn(canvas, event)[0] / canvas.clientWidth) * (span.high - span.low);
  canvas.onpointerdown = (event) => {
    dragged = valueOf(event) < (stage.tab.grey.low + stage.tab.grey.high) / 2 ? 'low' : 'high';
    canvas.setPointerCapture(event.pointerId);
    canvas.onpointermove(event);
  };
  canvas.onpointermove = (event) => {
    const decimals = Math.max(3 - Math.floor(Math.log10(span.high - span.low)), 0);
    if (dragged) setLimit(dragged, Number(valueOf(event).toFixed(Math.min(decimals, 100))));
  };
  canvas.onlostpointercapture = () => {
    dragged = null;
    draw();
  };
}

function update() {
  if (pictureOnShow()) follow(pictureOnShow());
  draw();
}

export function beginHistogram() {
  beginDragging(byId('histogram'));
  for (const end of ['low', 'high']) {
    byId(end).onchange = () => setLimit(end, Number(byId(end).value || NaN));
  }
  byId('auto-window').onclick = () => {
    Object.assign(stage.tab.grey, {isAuto: !stage.tab.grey.isAuto, isNew: true});
    update();
    emit('grey');
  };
  byId('export-range').onclick = () => setOptions({range: `${stage.tab.grey.low}:${stage.tab.grey.high}`});
  on('picture', update);
  on('grey', draw);
}
