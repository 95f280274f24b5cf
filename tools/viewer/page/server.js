// Requests. The server computes for one at a time, and a newer one cancels it.
import {Picture} from './picture.js';

const CANCELLED = 409;
// A picture that comes sooner is waited for, so that a slider shows pictures while it moves.
const PATIENCE_MS = 250;
const QUICK_TRANSFER_MS = 120;

let bytesPerMs = 20000;
let lastComputingMs = Infinity;
let running = new AbortController();
let waiting = null;
let underWay = {since: 0, done: Promise.resolve()};

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

async function send(name, parameters, settings) {
  const query = String(new URLSearchParams(parameters));
  // An older request may overtake this one on its way, and cancel it.
  for (let attempt = 0; ; attempt++) {
    const response = await fetch(query ? `${name}?${query}` : name, settings).catch((error) => {
      throw error.name === 'AbortError' ? error : new Error('the viewer or the SSH tunnel has ended');
    });
    if (response.ok) return response;
    const message = await response.text();
    if (response.status !== CANCELLED) throw new Error(message);
    if (attempt === 2) throw new Error('another page of this viewer keeps it busy');
  }
}

export const ask = async (name, parameters = {}, signal = null) => (await send(name, parameters, {signal})).json();
export const tell = async (name, parameters = {}) => (await send(name, parameters, {method: 'POST'})).json();

async function receive(name, parameters, signal) {
  const response = await send(name, parameters, {signal});
  const began = performance.now();
  const bytes = await response.arrayBuffer();
  if (bytes.byteLength > 200000) bytesPerMs = bytes.byteLength / Math.max(performance.now() - began, 1);
  const picture = new Picture(new Float32Array(bytes), JSON.parse(response.headers.get('Beamflow-Picture')));
  picture.milliseconds = Number(response.headers.get('Server-Timing').split('=')[1]);
  lastComputingMs = picture.milliseconds;
  return picture;
}

export function askPicture(name, parameters, signal) {
  const picture = receive(name, parameters, signal);
  underWay = {since: performance.now(), done: picture.catch(() => null)};
  return picture;
}

// Over a slow connection a coarse picture comes first, and the exact one once the controls rest.
export async function showPicture(name, parameters, pixels, signal, show) {
  const shrink = Math.min(Math.ceil(Math.sqrt((4 * pixels) / bytesPerMs / QUICK_TRANSFER_MS)), 8);
  // It is computed twice, which pays only if that is quicker than the transfer.
  if (shrink > 1 && lastComputingMs < (4 * pixels) / bytesPerMs) {
    show(await askPicture(name, {...parameters, shrink}, signal));
    await sleep(PATIENCE_MS);
  }
  show(await askPicture(name, parameters, signal));
}

function runWaiting() {
  const task = waiting;
  waiting = null;
  running.abort();
  running = new AbortController();
  task(running.signal);
}

// Runs task(signal) in place of the last one.
export function runLatest(task) {
  if (!waiting) {
    const patience = sleep(underWay.since + PATIENCE_MS - performance.now());
    // The timeout lets the last task show its picture first.
    Promise.race([underWay.done, patience]).then(() => setTimeout(runWaiting));
  }
  waiting = task;
}

export const hasNewerTask = (signal) => signal.aborted || waiting !== null;
