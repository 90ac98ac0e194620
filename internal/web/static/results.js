// @ts-check
// The results view: a table's rows, the newest first, with a filter and a plot.

import { chart } from "./charts.js";
import { byId, element, fill, table, unlessSelected, withAttributes } from "./dom.js";
import { Pager, poll, staleness } from "./poll.js";
import { millis, sentence, wall } from "./words.js";

/** @typedef {import("./types.js").Results} Results */

const mostFilters = 4;
// The style sheet has a colour for each.
const mostSeries = 5;

const tablePicker = /** @type {HTMLSelectElement} */ (byId("table"));
const columnPicker = /** @type {HTMLSelectElement} */ (byId("column"));
const filters = () => [...byId("filters").querySelectorAll("input")].filter((input) => input.value !== "");

/**
 * A sum of doubles has noise in its last digits, which would only hide the others.
 * @param {string | null} cell
 * @param {import("./types.js").Heading} heading
 */
function showCell(cell, heading) {
  if (cell === null) return element("span", "faint", "NULL");
  if (heading.kind !== "number" || !/^-?\d{1,9}\.\d*(0{6}|9{6})\d{1,3}$/.test(cell)) return cell;
  return withAttributes(element("span", "", String(Number(Number(cell).toPrecision(13)))), { title: cell });
}

/** @param {Results} results */
function rowsTable({ headings, cells, corrected, shown, time }) {
  const marked = corrected.slice(0, shown).includes(true);
  const rows = cells.slice(0, shown).map((row, i) => [
    ...row.map((cell, column) => showCell(cell, headings[column])),
    ...(marked ? [corrected[i] ? element("span", "pill doubtful", "corrected") : ""] : []),
  ]);
  const kinds = headings.map((heading, column) => (column === time ? { ...heading, kind: "time" } : heading));
  return table(marked ? [...kinds, { name: "", kind: "text" }] : kinds, rows);
}

/**
 * Offers a filter for each key column and then for other text, and a plot of each other number.
 * @param {Results} results
 */
function showControls({ headings, keys, time }) {
  const columns = headings.map((_, column) => column).filter((column) => column !== time);
  const others = columns.filter((column) => !keys.includes(column));
  const filterable = [...keys, ...others.filter((column) => headings[column].kind === "text")].slice(0, mostFilters);
  fill("filters", ...filterable.map((column) => {
    const { name } = headings[column];
    return element("label", "", name, withAttributes(element("input", ""), { type: "search", name, placeholder: "any", autocomplete: "off" }));
  }));
  const plottable = time < 0 ? [] : others.filter((column) => headings[column].kind === "number");
  fill("column", ...plottable.map((column) => withAttributes(element("option", "", headings[column].name), { value: column })));
  byId("plotted").hidden = plottable.length === 0;
}

/**
 * Sorts the values of a column into a line for each key.
 * @param {Results} results
 * @param {number} column
 */
function seriesOf({ headings, cells, corrected, keys, time }, column) {
  // With a filter, one row for each time is one series, whatever else its key holds.
  const single = filters().length > 0 && new Set(cells.map((row) => row[time])).size === cells.length;
  /** @type {Map<string, import("./charts.js").Point[]>} */
  const series = new Map();
  cells.forEach((row, i) => {
    const point = { time: millis(row[time] ?? ""), value: Number(row[column] ?? NaN), marked: corrected[i], title: `${row[time]}: ${row[column]}` };
    if (!Number.isFinite(point.time) || !Number.isFinite(point.value)) return;
    const name = (single ? "" : keys.map((key) => `${headings[key].name} ${row[key] ?? "NULL"}`).join(", ")) || headings[column].name;
    series.set(name, [point, ...(series.get(name) ?? [])]);
  });
  return [...series].sort(([a], [b]) => a.localeCompare(b));
}

/** @param {Results} results */
function plot(results) {
  if (byId("plotted").hidden) return [];
  const column = Number(columnPicker.value);
  const { name } = results.headings[column];
  const series = seriesOf(results, column);
  if (series.length === 0) return [];
  if (series.length > mostSeries) return [element("p", "faint", `Filter by a key to plot its ${name} over time.`)];

  const points = series.flatMap(([, line]) => line);
  const from = Math.min(...points.map(({ time }) => time));
  const to = Math.max(...points.map(({ time }) => time));
  const label = (/** @type {number} */ time) => wall(new Date(time).toISOString());
  const lines = series.map(([, line], i) => ({ className: `series-${i}`, points: line }));
  const legend = series.map(([key], i) => element("li", `series-${i}`, key));
  if (points.some(({ marked }) => marked)) legend.push(element("li", "ring", "corrected by a late event"));
  const width = byId("plot").clientWidth;
  return [chart(lines, { from, to, labels: [label(from), label(to)], width, height: 170, name, dots: true }), element("ul", "legend", ...legend)];
}

/**
 * Begins to show the rows of some result tables.
 * @param {string[]} tables
 */
export function startResults(tables) {
  if (tables.length === 0) return;
  byId("results").hidden = false;
  fill("table", ...tables.map((name) => withAttributes(element("option", "", name), { value: name })));
  const pager = new Pager(byId("results"), askAgain);
  const ask = poll(question, show);

  function question() {
    const wanted = Object.fromEntries(filters().map((input) => ["is." + input.name, input.value]));
    return "results.json?" + new URLSearchParams({ table: tablePicker.value, ...wanted, ...pager.parameters });
  }

  /** @param {import("./types.js").Reading<Results> | undefined} reading */
  function show(reading) {
    if (!reading) return;
    const results = reading.value;
    fill("results-notice", ...staleness(reading), ...(results?.caveat ? [element("p", "notice doubtful", sentence(results.caveat))] : []));
    unlessSelected("results", () => {
      pager.offer(results?.older ? { until: results.older.until, skip: String(results.older.skip) } : null);
      if (!results) {
        fill("rows");
        fill("plot");
        return;
      }
      showControls(results);
      fill("rows", results.shown > 0 ? rowsTable(results) : element("p", "faint", filters().length > 0 ? "No row has these values." : "No rows yet."));
      fill("plot", ...plot(results));
    });
  }

  // The reader has asked for something else, so a selection in the old rows must not hold that up.
  function askAgain() {
    if (!(document.activeElement instanceof HTMLInputElement)) getSelection()?.removeAllRanges();
    ask();
  }

  let typing = 0;
  byId("filters").addEventListener("input", () => {
    pager.reset();
    clearTimeout(typing);
    typing = setTimeout(askAgain, 250);
  });
  tablePicker.addEventListener("change", () => {
    fill("filters");
    fill("column");
    pager.reset();
    askAgain();
  });
  columnPicker.addEventListener("change", askAgain);
}
