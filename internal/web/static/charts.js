// @ts-check
// Draws values over time, as SVG at the size it is shown in.

import { shape } from "./dom.js";

/**
 * @typedef {{time: number, value: number, marked?: boolean, title?: string}} Point
 * @typedef {{className: string, points: Point[]}} Line an unbroken run of points, in the order of their time
 */

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

/**
 * Returns the least round number that is no less than a value.
 * @param {number} value not below zero
 */
function roundUp(value) {
  if (value === 0) return 0;
  const unit = 10 ** Math.floor(Math.log10(value));
  return unit * ([2, 4, 6, 8].find((step) => step * unit >= value) ?? 10);
}

/**
 * Draws lines on an axis that includes zero.
 * @param {Line[]} lines
 * @param {{from: number, to: number, labels: [from: string, to: string], width: number, height: number, name: string, dots?: boolean}} frame
 */
export function chart(lines, { from, to, labels, width, height, name, dots }) {
  const left = 40;
  const right = width - 6;
  const top = 8;
  const bottom = height - 20;
  const values = lines.flatMap(({ points }) => points.map(({ value }) => value));
  const floor = 0 - roundUp(-Math.min(0, ...values));
  const ceiling = roundUp(Math.max(0, ...values)) || (floor < 0 ? 0 : 2);
  const x = (/** @type {number} */ time) => (to > from ? left + ((time - from) / (to - from)) * (right - left) : (left + right) / 2);
  const y = (/** @type {number} */ value) => bottom - ((value - floor) / (ceiling - floor)) * (bottom - top);

  const svg = shape("svg", { width, height, role: "img", "aria-label": `${name}, from ${labels[0]} to ${labels[1]}` });
  for (const value of [floor, (floor + ceiling) / 2, ceiling]) {
    svg.append(
      shape("line", { class: "rule", x1: left, x2: right, y1: y(value), y2: y(value) }),
      shape("text", { x: left - 6, y: y(value) + 4, "text-anchor": "end" }, compact.format(value)));
  }
  svg.append(
    shape("text", { x: left, y: height - 3 }, labels[0]),
    shape("text", { x: right, y: height - 3, "text-anchor": "end" }, labels[1]));
  for (const { className, points } of lines) {
    const path = "M" + points.map(({ time, value }) => `${x(time)},${y(value)}`).join("L");
    const group = shape("g", { class: className }, shape("path", { class: "curve", d: path }));
    for (const { time, value, marked, title } of dots || points.length === 1 ? points : []) {
      const dot = { class: marked ? "dot corrected" : "dot", cx: x(time), cy: y(value), r: marked ? 5 : 2.5 };
      group.append(shape("circle", dot, shape("title", {}, title ?? "")));
    }
    svg.append(group);
  }
  return svg;
}
