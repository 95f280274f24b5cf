// Elements and numbers. Text only ever enters the page as text.

export const ACCENT = '#5cb8ff';
export const MARK = '#ffc857';
export const QUIET = '#98a1ae';

export const byId = (id) => document.getElementById(id);
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

// Without the zeros at the end.
export const short = (number, digits = 4) => String(Number(number.toPrecision(digits)));

export const duration = (ms) => (ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`);
export const counted = (count, noun) => `${count || 'no'} ${noun}${count > 1 ? 's' : ''}`;

export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export function press(button, pressed) {
  button.setAttribute('aria-pressed', pressed);
}

// `choices` are pairs of a value and its name.
export function fillMenu(menu, choices, value) {
  menu.replaceChildren(...choices.map(([own, name]) => make('option', {value: own}, name)));
  menu.value = value;
  return menu;
}

// Clears the canvas, and gives a context that counts in the page's pixels and draws in the screen's.
export function beginDrawing(canvas) {
  const {clientWidth: width, clientHeight: height} = canvas;
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const context = canvas.getContext('2d');
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = '11px system-ui, sans-serif';
  return {context, width, height};
}

export function stroke(context, points, color, dashes = []) {
  context.beginPath();
  points.forEach(([x, y]) => context.lineTo(x, y));
  context.strokeStyle = color;
  context.setLineDash(dashes);
  context.stroke();
}

export function placeIn(element, event) {
  const box = element.getBoundingClientRect();
  return [event.clientX - box.left, event.clientY - box.top];
}
