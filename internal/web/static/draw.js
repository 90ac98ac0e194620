// @ts-check
// The page's pictures, as SVG at the size they are shown in.

/** @typedef {{start: string, end: string, rows: number, state: string}} Slice */

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {...(Node | string)} children
 */
function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, String(value));
  node.append(...children);
  return node;
}

/**
 * Reads a time on the job's wall clock, which the browser's zone must not shift.
 * @param {string} iso
 */
export const millis = (iso) => Date.parse(iso + "Z");

/**
 * Draws values over the last minutes, from zero up.
 * @param {[second: number, value: number][]} points
 * @param {number} now in seconds
 * @param {number} width
 */
export function chart(points, now, width) {
  const height = 104, left = 36, top = 6, bottom = height - 20;
  const span = Math.min(300, Math.max(1, Math.ceil((now - (points[0]?.[0] ?? now)) / 60)) * 60);
  const highest = Math.max(1, ...points.map(([, value]) => value));
  const unit = 10 ** Math.floor(Math.log10(highest));
  const ceiling = unit * ([2, 4, 6, 8].find((step) => step * unit >= highest) ?? 10);
  const x = (/** @type {number} */ second) => width - ((now - second) / span) * (width - left);
  const y = (/** @type {number} */ value) => bottom - (value / ceiling) * (bottom - top);

  const svg = shape("svg", { width, height, role: "img", "aria-label": `at most ${compact.format(highest)} in the last ${span / 60} min` });
  for (const value of [0, ceiling / 2, ceiling]) {
    svg.append(
      shape("line", { class: "rule", x1: left, x2: width, y1: y(value), y2: y(value) }),
      shape("text", { x: left - 6, y: y(value) + 4, "text-anchor": "end" }, compact.format(value)));
  }
  svg.append(
    shape("text", { x: left, y: height - 3 }, `${span / 60} min ago`),
    shape("text", { x: width, y: height - 3, "text-anchor": "end" }, "now"));
  if (points.length > 0) {
    const curve = "M" + points.map(([second, value]) => `${x(second)},${y(value)}`).join("L");
    svg.append(
      shape("path", { class: "area", d: `${curve}V${bottom}H${x(points[0][0])}Z` }),
      shape("path", { class: "curve", d: curve }));
  }
  return svg;
}

/**
 * Draws slices as bars as high as their rows of state, and the watermark among them.
 * Stretches of time without events are left out, so one stray event squeezes nothing.
 * @param {Slice[]} all
 * @param {string | null} watermark
 * @param {number} width
 */
export function timeline(all, watermark, width) {
  const height = 136, top = 30, bottom = height - 22;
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
    const title = `${slice.start.replace("T", " ")} to ${slice.end.replace("T", " ")}: ${slice.state}, ${slice.rows} rows of state`;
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
        "watermark " + watermark.replace("T", " ").slice(0, 19)));
  }
  return svg;
}
