// What the user has chosen, and what the server has said of it.

export const ITERATIVE = ['tv', 'sirt', 'cgls'];

export const state = {
  start: null, // the scan's size and name, and the options that a page may set
  options: {}, // text by name, as on the command line
  row: 0, // of the detector, before binning
  check: null, // the last that succeeded, with its `options`
};

const events = new EventTarget();
const earlier = [];
let lastChange = {names: '', time: 0};

export const on = (name, listener) => events.addEventListener(name, (event) => listener(event.detail));
export const emit = (name, detail) => events.dispatchEvent(new CustomEvent(name, {detail}));

export const spelled = (name, value) => (value === 'true' ? `--${name}` : `--${name} ${value}`);

// A change to null or '' leaves the option out. So are those that the changes have made meaningless.
export function changed(changes, before = state.options) {
  const options = {...before, ...changes};
  const drop = (...names) => names.forEach((name) => delete options[name]);

  if ('method' in changes && options.method !== 'tv') drop('strength');
  if ('method' in changes && !ITERATIVE.includes(options.method)) drop('iterations', 'bounds', 'support');
  if ('bits' in changes && !['8', '16'].includes(options.bits)) drop('range');
  if ('format' in changes && options.format !== 'zarr') drop('compression', 'ome-zarr-version');
  if ('bin' in changes) drop('region');
  if (changes.range && !['8', '16'].includes(options.bits)) options.bits = '16';
  drop(...Object.keys(options).filter((name) => !options[name]));
  return options;
}

function announce() {
  sessionStorage.setItem(location.pathname, JSON.stringify({options: state.options, row: state.row}));
  emit('change');
}

export function setOptions(changes) {
  const change = {names: Object.keys(changes).join(), time: performance.now()};
  // One drag of a slider is one step back.
  if (change.names !== lastChange.names || change.time - lastChange.time > 700) earlier.push(state.options);
  lastChange = change;
  state.options = changed(changes);
  announce();
}

export const isChecked = () =>
  Boolean(state.check) && JSON.stringify(state.check.options) === JSON.stringify(state.options);

export const canUndo = () => earlier.length > 0;

export function undo() {
  state.options = earlier.pop() || state.options;
  lastChange.time = -Infinity;
  announce();
}

export function setRow(row) {
  state.row = row;
  announce();
}

export const binning = () => (/^[1-9]\d*$/.test(state.options.bin) ? Number(state.options.bin) : 1);

// The last rows may be left over by binning, and give no slice.
export const usableRow = () => Math.min(state.row, Math.max(state.start.rows - (state.start.rows % binning()) - 1, 0));

// A reloaded page goes on where it was.
export function begin(start) {
  const [first, end] = (start.options.rows || ':').split(':').map(Number);
  Object.assign(
    state,
    {start, options: start.options, row: Math.floor((first + (end || start.rows)) / 2)},
    JSON.parse(sessionStorage.getItem(location.pathname)),
  );
}

// The number that an option stands for now, even if it is left to the check.
export function valueInUse(name) {
  const given = parseFloat(state.options[name]);
  if (Number.isFinite(given)) return given;
  // A tilt is found only on request.
  const isSought = name !== 'tilt' || state.options.tilt === 'auto' || 'auto' in state.options;
  const found = isSought && state.check && state.check[name];
  return Number.isFinite(found) ? found : null;
}
