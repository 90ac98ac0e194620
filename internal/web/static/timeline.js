// @ts-check
// Draws a stage's windows, as SVG at the size it is shown in.

import { shape } from "./dom.js";
import { millis, wall } from "./words.js";

/**
 * Draws slices as bars as high as their rows of state, and the watermark among them.
 * Stretches of time without events are left out, so one stray event squeezes nothing.
 * @param {import("./types.js").Slice[]} all
 * @param {string | null} watermark
 * @param {number} width
 */
export function timeline(all, watermark, width) {
  const height = 120;
  const top = 30;
  const bottom = height - 22;
  const mark = watermark ? millis(watermark) : -Infinity;
  const room = Math.max(5, Math.floor(width / 36));
  const ahead = all.filter((slice) => millis(slice.end) <= mark).length;
  const slices = all.slice(Math.max(0, Math.min(all.length - room, ahead - room + 3))).slice(0, room);
  const step = width / Math.max(slices.length + 0.2, Math.min(room, 12));
  const most = Math.max(1, ...slices.map((slice) => slice.rows));
  const length = millis(slices[0].end) - millis(slices[0].start);
  const [from, to] = length >= 86400e3 ? [0, 10] : length >= 60e3 ? [5, 16] : length >= 1000 ? [11, 19] : [14, 23];
  const label = (/** @type {string} */ iso) => iso.replace("T", " ").slice(from, to);

  const svg = shape("svg", { width, height, role: "img", "aria-label": "windows and the watermark" });
  let markAt = 1;
  slices.forEach((slice, i) => {
    const tall = 6 + ((bottom - top - 6) * slice.rows) / most;
    const title = `${wall(slice.start)} to ${wall(slice.end)}: ${slice.state}, ${slice.rows} rows of state`;
    svg.append(shape("rect", { class: slice.state, x: i * step + 2, y: bottom - tall, width: step - 4, height: tall, rx: 4 }, shape("title", {}, title)));
    if (slice.state === "corrected") svg.append(shape("rect", { class: "cap", x: i * step + 2, y: bottom - tall - 7, width: step - 4, height: 5, rx: 2.5 }));
    if (i % Math.ceil(80 / step) === 0 && i * step + 68 < width) {
      svg.append(shape("text", { x: i * step + 2, y: height - 5 }, label(slice.start)));
    }
    if (mark >= millis(slice.start)) markAt = (i + Math.min(1, (mark - millis(slice.start)) / length)) * step;
  });
  if (watermark) {
    const side = markAt > width / 2 ? -1 : 1;
    svg.append(
      shape("line", { class: "watermark", x1: markAt, x2: markAt, y1: 4, y2: bottom + 4 }),
      shape("text", { class: "watermark", x: markAt + 7 * side, y: 14, "text-anchor": side < 0 ? "end" : "start" },
        "watermark " + wall(watermark)));
  }
  return svg;
}
