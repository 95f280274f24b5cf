// A slice without a correction and with it, and their difference.
import {fillMenu, make, press, short} from './dom.js';
import {askPicture} from './server.js';
import {setPanes, show} from './stage.js';
import {changed, emit, setOptions, spelled, state, usableRow} from './state.js';
import {slicePane, slices} from './tabs.js';

// The value with which one that is not in use is tried, if there is a usual one.
const CORRECTIONS = {
  rings: 'auto', zingers: 'true', 'delta-beta': null, tilt: 'auto', align: 'true', air: null, auto: 'true',
  filter: 'hann', method: 'tv', padding: null, 'flat-average': null,
};
const LAYOUTS = ['All', 'Before', 'After', 'Difference'];

function rootMeanSquare(values) {
  return Math.sqrt(values.reduce((sum, value) => sum + value * value, 0) / values.length);
}

export function compareTab() {
  const before = slicePane();
  const after = Object.assign(slicePane(), {isMain: true});
  const difference = slicePane({grey: {low: -1, high: 1}});
  const panes = [before, after, difference];
  const menu = make('select', {id: 'compared'});
  const apply = make('button', {id: 'apply-compared'}, 'Apply');
  let layout = 0;
  let isChosen = false;

  const buttons = LAYOUTS.map((name, index) =>
    make('button', {id: `show-${name.toLowerCase()}`, onclick: () => arrange(index)}, name));
  function arrange(index) {
    layout = index;
    buttons.forEach((button, i) => press(button, i === layout));
    setPanes(layout ? [panes[layout - 1]] : panes, layout ? '' : 'compared');
  }

  // Until the user chooses, it is the first that is in use.
  function choose() {
    const names = Object.keys(CORRECTIONS).filter((name) => name in state.options || CORRECTIONS[name]);
    const valueOf = (name) => state.options[name] || CORRECTIONS[name];
    const first = names.find((own) => own in state.options) || names[0];
    const name = isChosen && names.includes(menu.value) ? menu.value : first;
    fillMenu(menu, names.map((own) => [own, spelled(own, valueOf(own))]), name);
    apply.hidden = name in state.options;
    apply.onclick = () => setOptions({[name]: valueOf(name)});
    return [name, valueOf(name)];
  }

  async function load(signal) {
    const [name, value] = choose();
    const request = (changes) => askPicture('slice', {...changed(changes), at: usableRow()}, signal);
    arrange(layout);
    const [corrected, plain] = [await request({[name]: value}), await request({[name]: null})];
    const change = corrected.minus(plain);
    const {low, high} = change.range(0.001);
    const reach = Math.max(-low, high);
    const share = short((100 * rootMeanSquare(change.values)) / (rootMeanSquare(plain.values) || 1), 3);

    Object.assign(difference.grey, {low: -reach, high: reach});
    before.caption.textContent = `Before: without --${name}`;
    after.caption.textContent = `After: ${spelled(name, value)}`;
    difference.caption.textContent =
      share === '0' ? 'No difference' : `Difference: ${share} % RMS, shown to ±${short(reach, 2)}`;
    show(difference, change);
    show(before, plain);
    show(after, corrected);
  }

  menu.onchange = () => {
    isChosen = true;
    emit('reload');
  };
  return {
    ...slices,
    title: 'Compare',
    hint: 'The difference should hold the fault, and nothing of the sample.',
    bar: [make('label', {}, 'Correction', menu), apply, make('span', {className: 'group'}, ...buttons)],
    load,
  };
}
