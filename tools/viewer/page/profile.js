// The values along the line, in each pane that shares its camera.
import {ACCENT, MARK, QUIET, beginDrawing, byId, short, stroke} from './dom.js';
import {setLine, stage} from './stage.js';
import {on} from './state.js';

const MARGIN = 16;

// One pixel's own value for each step along the line's longer side.
function valuesAlong(picture, [from, to]) {
  const steps = Math.max(Math.abs(to[0] - from[0]), Math.abs(to[1] - from[1]), 1);
  const valueAt = (i) => picture.valueAt(...from.map((at, side) => at + ((to[side] - at) * i) / steps));
  return Array.from({length: steps + 1}, (unused, i) => valueAt(i)).filter(Number.isFinite);
}

function draw() {
  const {line, tab} = stage;
  const hasLine = (pane) => pane.picture && pane.camera === line.camera && pane.grey === tab.grey;
  const panes = line ? stage.panes.filter(hasLine) : [];
  byId('profile-section').hidden = !panes.length;
  if (!panes.length) return;
  const main = panes.find((pane) => pane.isMain) || panes[0];
  const curves = [...panes.filter((pane) => pane !== main), main].map((pane) => valuesAlong(pane.picture, line.ends));
  const {context, width, height} = beginDrawing(byId('profile'));
  const own = curves[curves.length - 1];
  byId('profile-facts').textContent = 'The line lies outside the picture.';
  if (!own.length) return;
  const [low, high] = [Math.min, Math.max].map((pick) => pick(...curves.map((values) => pick(...values))));
  const yOf = (value) => height - MARGIN - ((value - low) / (high - low || 1)) * (height - 2 * MARGIN);

  if (low < 0 && high > 0) stroke(context, [[0, yOf(0)], [width, yOf(0)]], '#323842');
  for (const values of curves) {
    const points = values.map((value, i) => [(i * width) / Math.max(values.length - 1, 1), yOf(value)]);
    stroke(context, points, values === own ? MARK : `${ACCENT}99`);
  }
  context.fillStyle = QUIET;
  context.fillText(short(high), 4, 12);
  context.fillText(short(low), 4, height - 4);

  const mean = own.reduce((sum, value) => sum + value) / own.length;
  const spread = Math.sqrt(own.reduce((sum, value) => sum + (value - mean) ** 2, 0) / own.length);
  const [from, to] = line.ends.map((place) => place.map(Math.floor));
  const length = short(Math.hypot(to[0] - from[0], to[1] - from[1]));
  byId('profile-facts').textContent =
    `From ${from.join(', ')} to ${to.join(', ')}: ${length} pixels. Mean ${short(mean)}, deviation ${short(spread)}.`;
}

export function beginProfile() {
  byId('clear-profile').onclick = () => setLine(null);
  on('line', draw);
  on('picture', draw);
}
