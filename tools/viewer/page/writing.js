// The command line, the settings file, and making the volume.
import {setWarnings} from './check.js';
import {byId, counted, duration, make} from './dom.js';
import {ask, sleep, tell} from './server.js';
import {emit, on, state} from './state.js';

export async function updateCommand(signal) {
  const {command, settings} = await ask('command', state.options, signal);
  byId('command').textContent = command;
  byId('settings').textContent = settings;
  const axis = Number.isFinite(parseFloat(state.options.axis))
    ? 'This file fixes the axis. For a batch in which each scan finds its own, press “auto” beside the axis first.'
    : 'Each scan of a batch will find its own axis.';
  const views = 'skip-views' in state.options ? ' It leaves the same views out of every scan.' : '';
  byId('settings-hint').textContent = axis + views;
}

function describeJob({state: own, frames, total, seconds, message, warnings}) {
  if (own === 'running') return total > 0 ? `${frames} of ${total} slices` : 'Checking';
  const warned = warnings.length ? `, with ${counted(warnings.length, 'warning')}` : '';
  const finished = `Written in ${duration(1000 * seconds)}${warned}`;
  return {none: '', finished, cancelled: 'Cancelled', failed: message}[own];
}

function showJob(job) {
  const isRunning = job.state === 'running';
  byId('job').textContent = describeJob(job);
  byId('job').className = `${job.state}${job.state === 'finished' && job.warnings.length ? ' doubtful' : ''}`;
  byId('progress').hidden = byId('cancel').hidden = !isRunning;
  byId('reconstruct').hidden = isRunning;
  byId('progress').value = Math.max(job.fraction, 0);
}

// `begun` gives the job's state.
async function follow(begun) {
  byId('reconstruct').hidden = true;
  try {
    let job = await begun();
    for (showJob(job); job.state === 'running'; showJob(job)) {
      await sleep(150);
      job = await ask('progress');
    }
    if (job.state !== 'none') {
      setWarnings('volume', job.warnings);
      emit('volume');
    }
  } catch (error) {
    showJob({state: 'failed', message: error.message, warnings: [], fraction: 0});
  }
}

function download() {
  const href = URL.createObjectURL(new Blob([byId('settings').textContent], {type: 'text/plain'}));
  make('a', {href, download: 'settings.ini'}).click();
  URL.revokeObjectURL(href);
}

async function save() {
  const saving = tell('save', state.options);
  const text = await saving.then(({path}) => `Saved as ${path}`, (error) => `Not saved: ${error.message}`);
  byId('saved').textContent = text;
}

async function copy() {
  const button = byId('copy');
  const copying = navigator.clipboard.writeText(byId('command').textContent);
  button.textContent = await copying.then(() => 'Copied', () => 'Not copied');
  setTimeout(() => (button.textContent = 'Copy'), 1200);
}

export function beginWriting() {
  const {output} = state.start;
  for (const button of [byId('reconstruct'), byId('save')]) {
    button.disabled = !output;
    button.title = output ? `Writes into ${output}` : 'Start the viewer with --output DIR';
  }
  byId('reconstruct').onclick = () => follow(() => tell('reconstruct', state.options));
  byId('cancel').onclick = () => tell('cancel');
  byId('copy').onclick = copy;
  byId('download').onclick = download;
  byId('save').onclick = save;
  byId('show-settings').onclick = () => byId('settings-dialog').showModal();
  byId('close-settings').onclick = () => byId('settings-dialog').close();
  on('change', () => {
    byId('saved').textContent = '';
    setWarnings('volume', []);
  });
  follow(() => ask('progress'));
}
