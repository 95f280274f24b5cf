// Three cuts through a finished volume, which meet in one voxel.
import {ACCENT, byId, clamp, make} from './dom.js';
import {newGrey} from './histogram.js';
import {Camera, Pane} from './pane.js';
import {ask, askPicture} from './server.js';
import {redraw, setPanes, show} from './stage.js';
import {emit, on, state} from './state.js';

// The coordinate that a cut holds fixed, and those that run across and down in it.
const CUTS = {z: ['x', 'y'], y: ['x', 'z'], x: ['y', 'z']};
// A cut at one x takes a value from each row of each file, so a few slices come first.
const QUICK_SLICES = 48;

export function volumeTab() {
  const grey = newGrey();
  const sliders = {};
  const panes = {};
  let volume = null;
  let loaded = {};
  const at = (name) => sliders[name].valueAsNumber;

  for (const [fixed, names] of Object.entries(CUTS)) {
    const pane = panes[fixed] = new Pane({camera: new Camera(), grey, names});
    sliders[fixed] = make('input', {type: 'range', id: `slider-${fixed}`, min: 0, oninput: () => emit('reload')});
    pane.overlay = () => {
      const [across, down] = names.map((name) => at(name) + 0.5);
      pane.line([[across, 0], [across, pane.picture.whole[1]]], ACCENT, [6, 6]);
      pane.line([[0, down], [pane.picture.whole[0], down]], ACCENT, [6, 6]);
    };
    pane.onClick = (place) => {
      names.forEach((name, i) => (sliders[name].value = clamp(Math.floor(place[i]), 0, pane.picture.whole[i] - 1)));
      emit('reload');
    };
  }

  async function open(signal) {
    const facts = await ask('volume', {}, signal);
    for (const [name, size] of Object.entries({x: facts.width, y: facts.height, z: facts.slices})) {
      if (sliders[name].max !== String(size - 1)) Object.assign(sliders[name], {max: size - 1, value: size >> 1});
    }
    if (!state.start.tunable) byId('size').textContent = `${facts.width} × ${facts.height} × ${facts.slices} voxels`;
    volume = facts;
  }

  async function loadCut(fixed, every, signal) {
    const place = at(fixed);
    const picture = await askPicture('cut', {[fixed]: place, every}, signal);
    if (every > 1) {
      picture.step[1] = every;
      picture.whole[1] = volume.slices;
    }
    loaded[fixed] = every === 1 ? place : null;
    const number = fixed === 'z' && volume.first_slice ? `: slice ${volume.first_slice + place}` : '';
    panes[fixed].caption.textContent = `${fixed} = ${place}${number}`;
    show(panes[fixed], picture);
  }

  async function load(signal) {
    setPanes(Object.values(panes), 'cuts');
    if (!volume) await open(signal);
    redraw();
    for (const fixed of Object.keys(CUTS).filter((name) => loaded[name] !== at(name))) {
      const every = Math.floor(volume.slices / QUICK_SLICES);
      if (fixed === 'x' && every > 1) await loadCut(fixed, every, signal);
      await loadCut(fixed, 1, signal);
    }
  }

  on('volume', () => {
    volume = null;
    loaded = {};
  });
  return {
    title: 'Volume',
    grey,
    unit: () => (volume ? volume.unit.replace('1/', 'per ') : ''),
    hint: 'The volume as it is stored. A click moves the other two cuts there.',
    bar: ['x', 'y', 'z'].map((name) => make('label', {className: 'grow'}, name, sliders[name])),
    load,
  };
}
