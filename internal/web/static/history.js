// @ts-check
// The charts of this instance's last minutes.

import { chart } from "./charts.js";
import { byId, fill } from "./dom.js";
import { count } from "./words.js";

/** @typedef {import("./types.js").Sample} Sample */

// An instance reports every second, so after this many its last figure is no longer that of now.
const silentSeconds = 4;

/**
 * Cuts the samples into runs that have no gap.
 * @param {Sample[]} history
 * @param {(sample: Sample) => number | null} valueOf
 */
function runs(history, valueOf) {
  /** @type {import("./charts.js").Line[]} */
  const lines = [];
  let broken = true;
  for (const sample of history) {
    const value = valueOf(sample);
    if (value !== null && (broken || sample.after_gap)) lines.push({ className: "", points: [] });
    if (value !== null) lines[lines.length - 1].points.push({ time: sample.second, value });
    broken = value === null;
  }
  return lines;
}

/**
 * @param {Sample[]} history
 * @param {number} now in seconds
 */
export function showHistory(history, now) {
  const minutes = Math.min(5, Math.max(1, Math.ceil((now - (history[0]?.second ?? now)) / 60)));
  const shown = history.filter(({ second }) => second >= now - 60 * minutes);
  const last = shown.at(-1);
  /** @type {[id: string, valueOf: (sample: Sample) => number | null, spell: (value: number) => string][]} */
  const charts = [
    ["throughput", (sample) => sample.rate, (value) => `${count(value)} records/s`],
    ["lag", (sample) => sample.lag, (value) => `${count(value)} to read`],
    ["commit", (sample) => sample.commit_ms, (value) => `${value.toFixed(1)} ms`],
  ];
  for (const [id, valueOf, spell] of charts) {
    const width = byId(id).clientWidth;
    fill(id, chart(runs(shown, valueOf), { from: now - 60 * minutes, to: now, labels: [`${minutes} min ago`, "now"], width, height: 100, name: id }));
    if (!last || now - last.second > silentSeconds) {
      fill(id + "-now", "no figure");
    } else {
      const value = valueOf(last);
      fill(id + "-now", value === null ? "idle" : spell(value));
    }
  }
}
