// Puts the page together, and loads the tab on show whenever something changes.
import {adviceButtons} from './advice.js';
import {beginCheck, runCheck, setWarnings} from './check.js';
import {compareTab} from './compare.js';
import {beginControls, markWrong, numberOf} from './controls.js';
import {byId, make} from './dom.js';
import {beginHistogram} from './histogram.js';
import {beginProfile} from './profile.js';
import {ask, hasNewerTask, runLatest, sleep} from './server.js';
import {beginStage, markOutdated, setTool, stage} from './stage.js';
import {begin, canUndo, isChecked, on, setOptions, state, undo} from './state.js';
import {sweepTab} from './sweep.js';
import {projectionTab, sinogramTab, sliceTab} from './tabs.js';
import {volumeTab} from './volume.js';
import {beginWriting, updateCommand} from './writing.js';

// The check takes longer than a slice, so it waits until the controls rest.
const REST_MS = 400;
const OUTDATED_MS = 1000;

let tabs = [];

function showError(message) {
  byId('error').hidden = !message;
  markWrong(message);
  if (!message) return;
  const buttons = state.start && state.start.tunable ? adviceButtons('', message) : [];
  if (canUndo()) buttons.push(make('button', {onclick: undo}, 'Undo'));
  byId('error').replaceChildren(make('p', {}, message), make('div', {className: 'actions'}, ...buttons));
  markOutdated('');
}

// A scan in which no axis is found is the one that most needs looking at.
async function checkFirst(signal) {
  try {
    await runCheck(signal);
  } catch (error) {
    if (signal.aborted || 'axis' in state.options || !/--axis\b/.test(error.message)) throw error;
    setWarnings('axis-not-found', [`${error.message}. The viewer has started from the detector’s middle`]);
    setOptions({axis: String(numberOf('axis'))});
  }
}

// A picture that is long out of date must not pass for the present one.
async function loadTab(signal) {
  const timer = setTimeout(() => {
    if (!signal.aborted && stage.shownAt < performance.now() - OUTDATED_MS) markOutdated('computing…');
  }, OUTDATED_MS);
  await stage.tab.load(signal).finally(() => clearTimeout(timer));
  showError('');
}

async function loadScan(signal) {
  // It fails only where the picture does, which then says why.
  const command = updateCommand(signal).catch(() => null);
  if (!state.check) {
    markOutdated('checking the scan…');
    await checkFirst(signal);
  }
  if (hasNewerTask(signal)) return;
  await loadTab(signal);
  await command;
  if (isChecked()) return;
  await sleep(REST_MS);
  if (!hasNewerTask(signal)) await runCheck(signal);
}

function reload() {
  document.body.dataset.busy = true;
  runLatest(async (signal) => {
    try {
      await (state.start.tunable ? loadScan(signal) : loadTab(signal));
    } catch (error) {
      if (!hasNewerTask(signal)) showError(error.message);
    }
    if (!hasNewerTask(signal)) document.body.dataset.busy = false;
  });
}

function showTab(title) {
  stage.tab = tabs.find((tab) => tab.title === title);
  for (const button of byId('tabs').children) button.setAttribute('aria-selected', button.textContent === title);
  byId('tab-bar').replaceChildren(...stage.tab.bar);
  setTool(stage.tool);
  reload();
}

function beginScan(start) {
  begin(start);
  byId('size').textContent = `${start.views} views of ${start.columns} × ${start.rows}`;
  beginCheck();
  beginControls();
  beginWriting();
  return [sliceTab(), compareTab(), sweepTab(), projectionTab(), sinogramTab(), ...(start.output ? [volumeTab()] : [])];
}

function beginPage(start) {
  const name = start.name.replace(/\/+$/, '').split('/').pop();
  state.start = start;
  document.title = `${name} – Beamflow`;
  Object.assign(byId('name'), {textContent: name, title: start.name});
  document.body.classList.toggle('volume-only', !start.tunable);
  tabs = start.tunable ? beginScan(start) : [volumeTab()];
  for (const {title} of tabs) {
    const button = make('button', {id: `tab-${title.toLowerCase()}`, onclick: () => showTab(title)}, title);
    button.setAttribute('role', 'tab');
    byId('tabs').append(button);
  }
  beginStage();
  beginHistogram();
  beginProfile();
  on('change', reload);
  on('reload', reload);
  on('volume', () => stage.tab.title === 'Volume' && reload());
  on('tab', showTab);
  showTab(tabs[0].title);
}

ask('start').then(beginPage, (error) => showError(error.message));
