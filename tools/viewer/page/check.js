// What the check says of the scan with the present options.
import {adviceButtons} from './advice.js';
import {byId, counted, make} from './dom.js';
import {ask} from './server.js';
import {emit, isChecked, on, state} from './state.js';

const further = new Map();

function remark(kind, code, text, buttons) {
  const sentence = make('p', {}, text.replace(/^[a-z]+ /, (word) => word[0].toUpperCase() + word.slice(1)));
  const element = make('div', {className: `remark ${kind}`}, sentence, make('div', {className: 'actions'}, ...buttons));
  element.dataset.code = code;
  return element;
}

function draw() {
  const {warnings: own, advice, notes} = state.check || {warnings: [], advice: [], notes: []};
  const warnings = [...own, ...Array.from(further, ([message, code]) => ({code, message}))]
    .filter(({message}, i, all) => all.findIndex((other) => other.message === message) === i);
  const mere = advice.filter(({code}) => !warnings.some((warning) => warning.code === code));

  byId('remarks').replaceChildren(
    ...warnings.map(({code, message}) => remark('warning', code, `${message}.`, adviceButtons(code, message))),
    ...mere.map(({code, option, reason, applied}) => (applied
      ? remark('advice', code, `${reason}, so --auto applies ${option}.`, [])
      : remark('advice', code, `${reason}.`, adviceButtons(code, option)))),
  );
  byId('notes').replaceChildren(...notes.map((note) => make('li', {}, note)));
  byId('verdict').className = warnings.length ? 'doubtful' : '';
  byId('verdict').textContent = counted(warnings.length, 'warning');
}

// Warnings from elsewhere. They replace those of the same code.
export function setWarnings(code, messages) {
  for (const [message, own] of further) if (own === code) further.delete(message);
  messages.forEach((message) => further.set(message, code));
  draw();
}

function markAge() {
  byId('remarks').classList.toggle('outdated', !isChecked());
}

export async function runCheck(signal) {
  const {options} = state;
  if (isChecked()) return;
  const check = await ask('check', options, signal);
  Object.assign(state, {check: {...check, options}});
  markAge();
  draw();
  emit('check');
}

export const beginCheck = () => on('change', markAge);
