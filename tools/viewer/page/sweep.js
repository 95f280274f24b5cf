// The slice for several values of one option. A click takes the best.
import {runCheck} from './check.js';
import {SCALES, choicesOf, numberOf, stepped} from './controls.js';
import {fillMenu, make} from './dom.js';
import {askPicture} from './server.js';
import {redraw, setPanes, show, stage} from './stage.js';
import {binning, changed, emit, on, setOptions, state, usableRow} from './state.js';
import {slicePane, slices} from './tabs.js';

const STEPS = {axis: '1', tilt: '0.1', 'delta-beta': '2', strength: '2', rings: null, filter: null};
const SIDE = 4;
// Larger slices come only as far as they are seen.
const MOST_WHOLE_COLUMNS = 700;

function valuesOf(name, step) {
  if (!SCALES[name]) return name === 'rings' ? ['', ...choicesOf(name)] : choicesOf(name);
  const least = SCALES[name].isRatio ? 1 : 0;
  if (!(step > least && Number.isFinite(step))) throw new Error(`the sweep’s step must be a number above ${least}`);
  const values = Array.from({length: 2 * SIDE + 1}, (unused, i) => stepped(name, numberOf(name), i - SIDE, step));
  return values.filter((value) => name !== 'axis' || (value >= -0.5 && value <= state.start.columns - 0.5));
}

const comesInPart = () => state.start.columns / binning() > MOST_WHOLE_COLUMNS;

// What the pane sees of a slice like `model`, with as many values as it has pixels.
function framing(pane, model) {
  if (!comesInPart()) return {};
  const viewer = Object.assign(Object.create(pane), {picture: model});
  const [left, top] = viewer.toPicture([0, 0]).map((at) => Math.max(Math.floor(at), 0));
  const [right, bottom] = viewer.toPicture(pane.size).map(Math.ceil);
  const shrink = Math.max(Math.floor(1 / (viewer.scale[0] * devicePixelRatio)), 1);
  return {crop: [left, top, right - left, bottom - top].join(), shrink};
}

export function sweepTab() {
  const panes = Array.from({length: 2 * SIDE + 1}, () => slicePane());
  const menu = fillMenu(make('select', {id: 'swept'}), Object.keys(STEPS).map((name) => [name, `--${name}`]), 'axis');
  const step = make('input', {id: 'sweep-step', value: STEPS.axis, onchange: () => emit('reload')});
  const stepName = make('span');
  const stepLabel = make('label', {}, stepName, step);
  let timer = null;
  let shown = null;

  function choose(name) {
    menu.value = name;
    step.value = STEPS[name];
  }

  function prepare(pane, name, value) {
    const changes = {[name]: value};
    const chosen = state.options[name] || (name === 'filter' ? 'ramp' : '');
    const isCurrent = SCALES[name] ? value === stepped(name, numberOf(name), 0) : value === chosen;
    pane.caption.textContent = value || 'off';
    pane.isMain = isCurrent;
    pane.element.className = `pane choice${isCurrent ? ' current' : ''}`;
    pane.onClick = () => {
      setOptions(changes);
      emit('tab', 'Slice');
    };
    return {...changed(changes), at: usableRow()};
  }

  async function load(signal) {
    const name = menu.value;
    stepLabel.hidden = !SCALES[name];
    stepName.textContent = SCALES[name] && SCALES[name].isRatio ? 'Factor' : 'Step';
    if (name === 'strength' && state.options.method !== 'tv') throw new Error('a strength needs --method tv');
    // It tells the value in the middle.
    if (SCALES[name] && !Number.isFinite(parseFloat(state.options[name]))) await runCheck(signal);
    const requests = valuesOf(name, Number(step.value)).map((value, i) => prepare(panes[i], name, value));
    // No picture may stand under another's value.
    if (JSON.stringify(requests) !== shown) panes.forEach((pane) => (pane.picture = null));
    shown = JSON.stringify(requests);
    setPanes(panes.slice(0, requests.length), 'three');
    redraw();

    const side = state.start.columns / binning();
    const order = [...requests.keys()].sort((a, b) => panes[b].isMain - panes[a].isMain);
    for (const i of order) {
      const model = panes[order[0]].picture || {whole: [side, side]};
      show(panes[i], await askPicture('slice', {...requests[i], ...framing(panes[i], model)}, signal));
    }
  }

  const tab = {
    ...slices,
    title: 'Sweep',
    hint: 'Zoom in on a small detail, and click the best picture.',
    bar: [make('label', {}, 'Vary', menu), stepLabel],
    load,
  };
  menu.onchange = () => {
    choose(menu.value);
    emit('reload');
  };
  on('sweep', (name) => {
    choose(name);
    emit('tab', tab.title);
  });
  on('camera', () => {
    clearTimeout(timer);
    if (stage.tab === tab && comesInPart()) timer = setTimeout(() => emit('reload'), 300);
  });
  return tab;
}
