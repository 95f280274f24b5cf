// The tabs that show one picture. A tab has a title, a grey window, the unit of its values and elements for the bar;
// its load() puts panes on the stage and fills them.
import {runCheck} from './check.js';
import {ACCENT, MARK, clamp, make, short} from './dom.js';
import {newGrey} from './histogram.js';
import {Camera, Pane} from './pane.js';
import {showPicture} from './server.js';
import {setPanes, show} from './stage.js';
import {binning, emit, setRow, state, usableRow} from './state.js';

// What the tabs of slices share, so that one keeps one's place between them.
export const slices = {
  showsSlices: true,
  camera: new Camera(),
  grey: newGrey(),
  unit: () => (state.check ? state.check.unit.replace('1/', 'per ') : ''),
};

export function slicePane(settings = {}) {
  const pane = new Pane({...slices, ...settings});
  pane.overlay = () => state.options.region && pane.box([0, 0], pane.picture.whole, '#4a5260', [4, 4]);
  return pane;
}

const columns = () => state.start.columns / binning();

export function sliceTab() {
  const pane = slicePane();
  return {
    ...slices,
    title: 'Slice',
    bar: [],
    load(signal) {
      setPanes([pane]);
      const pixels = pane.picture && state.options.region ? pane.picture.values.length : columns() ** 2;
      const parameters = {...state.options, at: usableRow()};
      return showPicture('slice', parameters, pixels, signal, (picture) => show(pane, picture));
    },
  };
}

function detectorTab(title, settings) {
  const grey = newGrey();
  return {title, grey, unit: () => '', bar: [], pane: new Pane({camera: new Camera(), grey, ...settings})};
}

function drawAxis(pane) {
  const {axis, whole} = pane.picture;
  pane.line([[axis + 0.5, 0], [axis + 0.5, whole[1]]], MARK, [8, 5]);
}

export function sinogramTab() {
  const tab = detectorTab('Sinogram', {stretch: true, names: ['column', 'view']});
  const {pane} = tab;
  pane.overlay = drawAxis;
  tab.hint = 'The corrected attenuation of this row in each view that is used. The dashed line is the axis.';
  tab.load = (signal) => {
    setPanes([pane]);
    const parameters = {...state.options, at: usableRow()};
    return showPicture('sinogram', parameters, columns() * state.start.views, signal, (picture) => show(pane, picture));
  };
  return tab;
}

export function projectionTab() {
  const tab = detectorTab('Projections', {names: ['column', 'row']});
  const {pane} = tab;
  const slider = make('input', {type: 'range', id: 'slider-view', min: 0, value: 0, oninput: () => emit('reload')});

  pane.overlay = () => {
    const row = Math.floor(usableRow() / binning()) + 0.5;
    drawAxis(pane);
    pane.line([[0, row], [pane.picture.whole[0], row]], ACCENT);
  };
  pane.onClick = ([, y]) => setRow(clamp(Math.floor(y * binning()), 0, state.start.rows - 1));
  tab.bar = [make('label', {className: 'grow'}, 'View', slider)];
  tab.hint = 'The dashed line is the axis, and the blue one the row of the slice. A click chooses another row.';
  tab.load = async (signal) => {
    setPanes([pane]);
    // It tells which views are used.
    await runCheck(signal);
    const {views, angles} = state.check;
    slider.max = views.length - 1;
    const place = slider.valueAsNumber;
    const pixels = (columns() * state.start.rows) / binning();
    await showPicture('projection', {...state.options, at: views[place]}, pixels, signal, (picture) => {
      pane.caption.textContent = `View ${views[place]} at ${short(angles[place], 5)}°`;
      show(pane, picture);
    });
  };
  return tab;
}
