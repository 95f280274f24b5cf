// A control for each option. The server judges the values, so what is typed goes there as it is.
import {byId, clamp, fillMenu, make, press, short} from './dom.js';
import {ITERATIVE, canUndo, on, setOptions, setRow, state, undo, valueInUse} from './state.js';

export const FILTERS = ['ramp', 'shepp-logan', 'cosine', 'hamming', 'hann', 'parzen'];

// For each number that has a slider: its step, how many of those the slider reaches to each side, and its value when
// nothing is given or found. A ratio's step is a factor.
export const SCALES = {
  axis: {step: 0.25, reach: 64, usual: () => (state.start.columns - 1) / 2},
  tilt: {step: 0.01, reach: 100, usual: () => 0},
  'delta-beta': {step: 1.1, reach: 40, usual: () => 100, isRatio: true},
  strength: {step: 1.19, reach: 24, usual: () => 1, isRatio: true},
};

const hasPhase = () => 'delta-beta' in state.options;
const isIterative = () => ITERATIVE.includes(state.options.method);

// The option, its label, what it is when it is left out, and when it is of use.
const SECTIONS = {
  Geometry: [['axis', 'Axis'], ['tilt', 'Tilt, °', '0'], ['align', 'Align views']],
  Corrections: [
    ['rings', 'Rings', 'off'],
    ['zingers', 'Zingers'],
    ['delta-beta', 'Phase, δ/β', 'off'],
    ['energy', 'Energy, keV', 'the scan’s', hasPhase],
    ['distance', 'Distance, m', 'the scan’s', hasPhase],
    ['pixel-size', 'Pixel size, m', 'the scan’s'],
  ],
  Reconstruction: [
    ['method', 'Method', 'default'],
    ['filter', 'Filter', 'default (ramp)', () => !isIterative()],
    ['strength', 'Strength', '', () => state.options.method === 'tv'],
    ['iterations', 'Iterations', 'auto', isIterative],
  ],
  Volume: [
    ['region', 'Region', 'whole slice'],
    ['rows', 'Rows', 'all'],
    ['bin', 'Binning', '1'],
    ['bits', 'Bits', 'default (32)'],
    ['range', 'Range', 'from samples', () => ['8', '16'].includes(state.options.bits)],
    ['format', 'Format', 'default (tiff)'],
  ],
};

const updates = [];

export const numberOf = (name) => (valueInUse(name) === null ? SCALES[name].usual() : valueInUse(name));

// The value that lies some steps from another, as text.
export function stepped(name, from, steps, step = SCALES[name].step) {
  if (steps === 0) return short(from, 9);
  return SCALES[name].isRatio ? short(from * step ** steps, 3) : String(Number((from + steps * step).toFixed(4)));
}

export function choicesOf(name) {
  const {argument} = state.start.tunable[name];
  if (name === 'filter') return FILTERS;
  return /^[a-z0-9.|-]+$/.test(argument) ? argument.split('|') : null;
}

function onArrows(field, move) {
  field.onkeydown = (event) => {
    const direction = {ArrowUp: 1, ArrowDown: -1}[event.key];
    if (!direction) return;
    event.preventDefault();
    move(direction * (event.shiftKey ? 10 : 1));
  };
}

// What is being typed stays.
function bindText(field, read) {
  let shown = null;
  updates.push(() => {
    if (read() !== shown) field.value = shown = read();
  });
}

// It moves about the value that it had when it was last let go, so it is fine and has no end.
function makeSlider(name) {
  const {reach} = SCALES[name];
  const slider = make('input', {type: 'range', id: `slider-${name}`, min: -reach, max: reach, ariaLabel: name});
  let middle = null;
  slider.oninput = () => {
    middle = middle === null ? numberOf(name) : middle;
    setOptions({[name]: stepped(name, middle, slider.valueAsNumber)});
  };
  updates.push(() => {
    if (middle !== null && state.options[name] === stepped(name, middle, slider.valueAsNumber)) return;
    middle = null;
    slider.value = 0;
  });
  slider.onchange = () => {
    if (Math.abs(slider.valueAsNumber) < reach) return;
    middle = null;
    slider.value = 0;
  };
  return slider;
}

// The axis and the strength are found unless they are given, and the tilt only on request.
function makeAuto(name, field, absent) {
  const isDefault = name !== 'tilt';
  const isOn = () => state.options[name] === 'auto' || (isDefault && !(name in state.options));
  const button = make('button', {className: 'chip', id: `auto-${name}`, title: 'Let Beamflow find it'}, 'auto');
  button.onclick = () => {
    if (isOn()) setOptions({[name]: valueInUse(name) === null ? null : short(valueInUse(name), 6)});
    else setOptions({[name]: isDefault ? null : 'auto'});
  };
  updates.push(() => {
    press(button, isOn());
    const isKnown = isOn() && valueInUse(name) !== null && state.check.options[name] === state.options[name];
    field.placeholder = isKnown ? short(valueInUse(name), 6) : isOn() ? '' : absent || '';
  });
  return button;
}

function makeFields(name, absent) {
  const {argument} = state.start.tunable[name];
  const id = `option-${name}`;
  const read = () => state.options[name] || '';

  if (!argument) {
    const box = make('input', {id, type: 'checkbox'});
    box.onchange = () => setOptions({[name]: box.checked ? 'true' : null});
    updates.push(() => (box.checked = read() === 'true'));
    return [box];
  }
  if (choicesOf(name)) {
    const menu = make('select', {id, onchange: () => setOptions({[name]: menu.value})});
    const choices = [...new Set([...choicesOf(name), read()])].filter(Boolean).map((choice) => [choice, choice]);
    fillMenu(menu, [['', absent || 'default'], ...choices], '');
    bindText(menu, read);
    return [menu];
  }
  const field = make('input', {id, placeholder: absent === undefined ? argument : absent, autocomplete: 'off'});
  field.onchange = () => setOptions({[name]: field.value.trim()});
  // The button shows that, and the field what was found.
  bindText(field, () => (read() === 'auto' ? '' : read()));
  if (SCALES[name]) onArrows(field, (steps) => setOptions({[name]: stepped(name, numberOf(name), steps)}));
  return argument.endsWith('|auto') ? [field, makeAuto(name, field, absent)] : [field];
}

function makeControl([name, label = name, absent, isOfUse = () => true]) {
  const {help} = state.start.tunable[name];
  const control = make(
    'div',
    {className: 'control', id: `control-${name}`, title: `--${name}: ${help}`},
    make('label', {htmlFor: `option-${name}`}, label),
    make('span', {className: 'fields'}, ...makeFields(name, absent)),
    ...(SCALES[name] ? [makeSlider(name)] : []),
  );
  updates.push(() => {
    control.classList.toggle('set', name in state.options);
    control.hidden = !(name in state.options) && !isOfUse();
  });
  return control;
}

function makeRowSection() {
  const last = state.start.rows - 1;
  const choose = (row) => setRow(Number.isFinite(row) ? clamp(Math.round(row), 0, last) : state.row);
  const field = make('input', {id: 'row', autocomplete: 'off', onchange: () => choose(Number(field.value))});
  const slider = make('input', {type: 'range', id: 'slider-row', min: 0, max: last, ariaLabel: 'Row'});
  const back = make('button', {className: 'chip', id: 'undo', title: 'Ctrl-Z', onclick: undo}, 'undo');

  slider.oninput = () => choose(slider.valueAsNumber);
  onArrows(field, (steps) => choose(state.row + steps));
  on('change', () => (field.value = state.row));
  field.value = state.row;
  updates.push(() => {
    slider.value = state.row;
    back.disabled = !canUndo();
  });
  const fields = make('span', {className: 'fields'}, field, make('span', {className: 'quiet'}, `of 0–${last}`));
  const control = make('div', {className: 'control'}, make('label', {htmlFor: 'row'}, 'Row'), fields, slider);
  return make('section', {}, make('h2', {}, 'Slice', back), control);
}

// Marks the option that a message begins with.
export function markWrong(message) {
  const name = (/^--([a-z-]+)/.exec(message) || [])[1];
  for (const control of document.querySelectorAll('.control')) {
    control.classList.toggle('wrong', control.id === `control-${name}`);
  }
}

export function beginControls() {
  const placed = Object.values(SECTIONS).flat().map(([name]) => name);
  const others = Object.keys(state.start.tunable).filter((name) => !placed.includes(name));
  const update = () => updates.forEach((own) => own());

  byId('controls').append(
    makeRowSection(),
    ...Object.entries(SECTIONS).map(([title, controls]) =>
      make('section', {}, make('h2', {}, title), ...controls.map(makeControl))),
    make('details', {id: 'more', open: others.some((name) => name in state.options)},
      make('summary', {}, 'More options'), ...others.map((name) => makeControl([name]))),
  );
  document.addEventListener('keydown', (event) => {
    if ((event.ctrlKey || event.metaKey) && event.key === 'z' && !event.target.matches('input:not([type])')) undo();
  });
  on('change', update);
  on('check', update);
  update();
}
