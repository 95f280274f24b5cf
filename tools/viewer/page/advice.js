// Buttons that do what a message advises. Messages name options as the command line takes them.
import {choicesOf} from './controls.js';
import {make} from './dom.js';
import {emit, setOptions, spelled, state} from './state.js';

const MENTION = /(leave out |without )?(?<![^ ])--([a-z][a-z-]*[a-z])(?: ([a-z]+|-?\d(?:[\d.:,]*\d)?))?/g;

const setting = (name, value) => ({label: `Apply ${spelled(name, value)}`, changes: {[name]: value}});

// Rising numbers as in 3,10:20.
function listOf(numbers) {
  const runs = [];
  for (const number of numbers) {
    const last = runs[runs.length - 1];
    if (last && last[1] === number) last[1]++;
    else runs.push([number, number + 1]);
  }
  return runs.map(([first, end]) => (end === first + 1 ? first : `${first}:${end}`)).join();
}

function skipping(views) {
  const before = state.options['skip-views'];
  return {...setting('skip-views', views), changes: {'skip-views': before ? `${before},${views}` : views}};
}

function remedyFor([, removal, name, value]) {
  const option = state.start.tunable[name];
  if (name === 'try-axis') return {label: 'Sweep the axis', act: () => emit('sweep', 'axis')};
  // The button for one correction is there already, and --auto would apply others too.
  if (!option || name === 'auto') return null;
  if (removal) return name in state.options ? {label: `Leave out --${name}`, changes: {[name]: null}} : null;
  if (!option.argument) return setting(name, 'true');
  const words = choicesOf(name) || option.argument.split('|').filter((word) => word === 'auto');
  return /\d/.test(value) || words.includes(value) ? setting(name, value) : null;
}

// For messages that name the option, but have its value elsewhere.
function ownRemedies(code, message) {
  if (code === 'views-skipped') return [skipping(listOf(state.check.skipped_views))];
  if (code === 'views-disagree') return [skipping(/\d(?:[\d:,]*\d)?/.exec(message)[0])];
  return [];
}

export function adviceButtons(code, message) {
  const remedies = [...ownRemedies(code, message), ...Array.from(message.matchAll(MENTION), remedyFor)].filter(Boolean);
  const isNew = ({changes}) => !changes || Object.keys(changes).some((name) => state.options[name] !== changes[name]);
  const byLabel = new Map(remedies.filter(isNew).map((remedy) => [remedy.label, remedy]));

  return Array.from(byLabel.values(), ({label, changes, act}) =>
    make('button', {onclick: act || (() => setOptions(changes))}, label));
}
