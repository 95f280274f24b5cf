// The panes that are on show, and what the pointer does in them.
import {MARK, byId, clamp, duration, make, press, short} from './dom.js';
import {emit, isChecked, on, setOptions, state, valueInUse} from './state.js';

const TOOLS = {
  pan: {name: 'Move', key: 'm', hint: 'Drag to move, and turn the wheel to zoom.'},
  profile: {name: 'Profile', key: 'p', hint: 'Drag a line. With Shift it is level or upright.'},
  region: {name: 'Region', key: 'r', hint: 'Drag a box to set --region. A click removes it.'},
};
const CLICK_PIXELS = 4;

export const stage = {tab: null, panes: [], tool: 'pan', line: null, shownAt: 0};
let box = null;
let hover = null;
let isDue = false;

// The level that the export stores, in the float arithmetic of `write`.
function levelOf(value) {
  const f = Math.fround;
  const top = {8: 255, 16: 65535}[state.options.bits];
  const given = (state.options.range || '').split(':').map(parseFloat);
  const [low, high] = (given.length === 2 ? given : [valueInUse('minimum'), valueInUse('maximum')]).map(f);
  if (!top || !(high > low) || (given.length < 2 && !isChecked())) return '';
  return `   level ${Math.floor(Math.min(f(f(clamp(value, low, high) - low) * f(top / f(high - low))), top))}`;
}

function describePointer() {
  const pane = hover && stage.panes.includes(hover.pane) && hover.pane.picture ? hover.pane : null;
  const place = pane ? pane.placeOf(hover.event).map(Math.floor) : [];
  const value = pane ? pane.picture.valueAt(...place) : undefined;
  if (value === undefined) return '';
  const names = place.map((at, i) => `${pane.names[i]} ${String(at).padEnd(5)}`).join(' ');
  const number = `${pane.picture.isExact ? '' : 'about '}${short(value, 7)} ${stage.tab.unit()}`;
  return `${names} value ${number}${stage.tab.showsSlices && pane.grey === stage.tab.grey ? levelOf(value) : ''}`;
}

function drawAll() {
  isDue = false;
  for (const pane of stage.panes) {
    pane.draw();
    if (pane.picture && stage.line && stage.line.camera === pane.camera) pane.line(stage.line.ends, MARK);
    if (pane.picture && box) pane.box(...box, MARK, [5, 4]);
  }
  byId('readout').textContent = describePointer();
}

export function redraw() {
  if (!isDue) requestAnimationFrame(drawAll);
  isDue = true;
}

export function markOutdated(status) {
  byId('stage').classList.add('stale');
  byId('status').textContent = status;
}

export function show(pane, picture) {
  pane.picture = picture;
  stage.shownAt = performance.now();
  byId('stage').classList.remove('stale');
  byId('status').textContent = `computed in ${duration(picture.milliseconds)}`;
  emit('picture');
  redraw();
}

export function setTool(tool) {
  stage.tool = tool === 'region' && !stage.tab.showsSlices ? 'pan' : tool;
  for (const button of byId('tools').children) press(button, button.id === `tool-${stage.tool}`);
  byId('tool-region').disabled = !stage.tab.showsSlices;
  byId('hint').textContent = (stage.tool === 'pan' && stage.tab.hint) || TOOLS[stage.tool].hint;
}

export function setLine(line) {
  stage.line = line;
  emit('line');
  redraw();
}

function dragLine(pane, from, to, event) {
  const middleOf = (place) => place.map((at, i) => clamp(Math.floor(at), 0, pane.picture.whole[i] - 1) + 0.5);
  const ends = [from, to].map(middleOf);
  const lesser = Math.abs(to[0] - from[0]) < Math.abs(to[1] - from[1]) ? 0 : 1;
  if (event.shiftKey) ends[1][lesser] = ends[0][lesser];
  setLine({camera: pane.camera, ends});
}

function dragBox(pane, from, to) {
  const corner = (pick) => from.map((at, i) => clamp(Math.round(pick(at, to[i])), 0, pane.picture.whole[i]));
  box = [corner(Math.min), corner(Math.max)];
  redraw();
}

function endBox() {
  const [[left, top], [right, bottom]] = box || [[0, 0], [0, 0]];
  box = null;
  setOptions({region: right > left && bottom > top ? `${left},${top},${right - left},${bottom - top}` : null});
  setTool('pan');
  redraw();
}

function beginDrag(pane, down) {
  if (!pane.picture || down.button > 1) return;
  const tool = down.button === 1 ? 'pan' : stage.tool;
  const from = pane.placeOf(down);
  let hasMoved = false;

  pane.canvas.setPointerCapture(down.pointerId);
  pane.canvas.onpointermove = (event) => {
    hasMoved = hasMoved || Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) > CLICK_PIXELS;
    if (!hasMoved) return;
    if (tool === 'pan') pane.drag(from, pane.placeOf(event));
    else (tool === 'profile' ? dragLine : dragBox)(pane, from, pane.placeOf(event), event);
  };
  pane.canvas.onlostpointercapture = () => {
    pane.canvas.onpointermove = null;
    if (tool === 'region') endBox();
    else if (tool === 'pan' && !hasMoved && pane.onClick) pane.onClick(from);
  };
}

// The style sheet has the layouts.
export function setPanes(panes, layout = '') {
  if (panes.length === stage.panes.length && panes.every((pane, i) => pane === stage.panes[i])) return;
  stage.panes = panes;
  byId('stage').dataset.layout = layout;
  byId('stage').replaceChildren(...panes.map((pane) => pane.element));
  for (const pane of panes) {
    pane.canvas.onpointerdown = (event) => beginDrag(pane, event);
    pane.element.onpointermove = pane.element.onpointerleave = (event) => {
      hover = event.type === 'pointermove' ? {pane, event} : null;
      byId('readout').textContent = describePointer();
    };
  }
  emit('picture');
  redraw();
}

function moveCameras(move) {
  stage.panes.filter((pane) => pane.picture).forEach(move);
  emit('camera');
}

const fit = () => moveCameras((pane) => pane.camera.fit());
const actualSize = () => moveCameras((pane) => pane.zoomBy(1 / devicePixelRatio / pane.scale[0]));

function onKey(event) {
  if (event.target.matches('input:not([type]), select') || event.ctrlKey || event.metaKey || event.altKey) return;
  const tool = Object.keys(TOOLS).find((name) => TOOLS[name].key === event.key);
  if (tool) setTool(tool);
  if (event.key === 'f') fit();
  if (event.key === '1') actualSize();
}

export function beginStage() {
  for (const [tool, {name, key}] of Object.entries(TOOLS)) {
    const title = `${name} (${key.toUpperCase()})`;
    byId('tools').append(make('button', {id: `tool-${tool}`, title, onclick: () => setTool(tool)}, name));
  }
  byId('fit').onclick = fit;
  byId('actual').onclick = actualSize;
  document.addEventListener('keydown', onKey);
  new ResizeObserver(redraw).observe(byId('stage'));
  on('camera', redraw);
  on('grey', redraw);
}
