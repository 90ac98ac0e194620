// @ts-check
// Fills the page from page.json, every second. Data only ever becomes text nodes.

import { chart, timeline } from "./draw.js";

/**
 * These mirror the Go types of the same names.
 * @typedef {{source: string, topic: string, partition: number, unit: string, lag: number, watermark: string | null, idle: boolean}} PartitionStatus
 * @typedef {{stage: number, insert_name: string, kind: string, watermark: string | null, waiting_for: string}} StageStatus
 * @typedef {Record<"instances" | "rate" | "records" | "counted" | "overdue" | "filtered" | "late" | "rejected" | "published" | "corrected" |
 *   "open_windows" | "state_rows" | "state_bytes", number> & {state: string, waiting_for: string, warnings: string[], time_zone: string,
 *   held_by: string | null, partitions: PartitionStatus[], stages: StageStatus[], slots: {name: string, retained_bytes: number}[]}} Status
 * @typedef {{name: string, kind: string}} Heading
 * @typedef {{name: string, headings: Heading[], cells: (string | null)[][]}} Rows
 * @typedef {{topic: string, partition: number, record_offset: number, reason: string, key: string | null, payload: string | null}} LetterText
 * @typedef {{second: number, records: number, lag: number, commit_ms: number}} Sample
 * @typedef {{name: string, plan: string, now: number, unhealthy: string, error: string, status: Status | null, history: Sample[],
 *   timelines: {stage: number, slices: import("./draw.js").Slice[]}[] | null, results: Rows[] | null, letters: LetterText[] | null}} Page
 */

/** @type {Record<string, string>} */
const tones = { running: "good", "catching up": "busy", starting: "busy", waiting: "wait" };

const count = (/** @type {number} */ n) =>
  n.toLocaleString("en", n >= 1e8 ? { notation: "compact", maximumSignificantDigits: 4 } : { maximumFractionDigits: 0 });
const wall = (/** @type {string | null} */ iso) => iso?.replace("T", " ").slice(0, 19) ?? "no record yet";
const byId = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {number} bytes */
function size(bytes) {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(bytes, 1)) / 10));
  return `${Number((bytes / 1024 ** power).toPrecision(3))} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}

/**
 * @param {string} tag
 * @param {string} className
 * @param {...(Node | string)} children
 */
function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

/**
 * Leaves alone what has not changed, so that a selection or a tooltip survives.
 * @param {string} id
 * @param {...(Node | string)} children
 */
function fill(id, ...children) {
  const target = byId(id), fresh = /** @type {HTMLElement} */ (target.cloneNode());
  fresh.append(...children);
  if (target.isEqualNode(fresh)) return;
  const scrolled = [...target.querySelectorAll(".scroll")].map((node) => node.scrollLeft);
  target.replaceChildren(...fresh.childNodes);
  target.querySelectorAll(".scroll").forEach((node, i) => (node.scrollLeft = scrolled[i] ?? 0));
}

/**
 * @param {Heading[]} headings
 * @param {(Node | string)[][]} rows
 */
function table(headings, rows) {
  return element("table", "",
    element("thead", "", element("tr", "", ...headings.map(({ name, kind }) => element("th", kind, name)))),
    element("tbody", "", ...rows.map((row) => element("tr", "", ...row.map((cell, i) => element("td", headings[i].kind, cell))))));
}

/**
 * @param {string} state
 * @param {string} sentence
 */
function verdict(state, sentence) {
  byId("state").className = "pill " + (tones[state] ?? "bad");
  fill("state", state);
  fill("sentence", sentence.charAt(0).toUpperCase() + sentence.slice(1) + ".");
}

/** @param {Status} job */
function showFigures(job) {
  const about = [`${job.instances} instance${job.instances === 1 ? "" : "s"}`, `${count(job.state_rows)} rows of state in ${size(job.state_bytes)}`];
  if (job.slots.length > 0) about.push(`${size(Math.max(...job.slots.map((slot) => slot.retained_bytes)))} of WAL retained`);
  fill("about", [...about, job.time_zone].join(" · "));
  /** @type {[label: string, value: number, tone?: string][]} */
  const figures = [
    ["Records read", job.records], ["Counted", job.counted], ["Late but counted", job.overdue], ["Filtered", job.filtered],
    ["Too late", job.late, "amber"], ["Rejected", job.rejected, "red"], ["Open windows", job.open_windows],
    ["Rows published", job.published], ["Rows corrected", job.corrected, "amber"],
  ];
  fill("figures", ...figures.map(([label, value, tone]) =>
    element("div", "", element("dt", "", label), element("dd", (value > 0 && tone) || "", count(value)))));
}

/** @param {Status} job */
function showPartitions(job) {
  const headings = ["Topic", "Partition", "Watermark", "", "Lag"].map((name) => ({ name, kind: name === "Lag" ? "number" : "text" }));
  fill("partitions", table(headings, job.partitions.map((p) => {
    const holds = job.held_by === (p.unit === "bytes" ? `table ${p.topic}` : `partition ${p.partition} of ${p.topic}`);
    const remark = p.idle ? element("span", "pill", "idle") : holds && job.partitions.length > 1 ? element("span", "pill busy", "slowest") : "";
    const timed = p.watermark || job.stages.some((stage) => stage.watermark) || holds;
    return [p.topic, String(p.partition), timed ? wall(p.watermark) : "–", remark, p.unit === "bytes" ? size(p.lag) : count(p.lag)];
  })));
}

/**
 * @param {Page} page
 * @param {Status} job
 */
function showTimelines(page, job) {
  const timelines = (page.timelines ?? []).filter(({ slices }) => slices.length > 0);
  byId("windows").hidden = timelines.length === 0;
  fill("timelines", ...timelines.flatMap(({ stage: number, slices }) => {
    const stage = job.stages.find((other) => other.stage === number);
    const caption = job.stages.length > 1 ? [element("p", "", `${stage?.insert_name} (${stage?.kind}): ${stage?.waiting_for}`)] : [];
    return [...caption, timeline(slices, stage?.watermark ?? null, byId("timelines").clientWidth)];
  }));
}

/** @param {Page} page */
function showCharts({ history, now }) {
  const second = Math.floor(now / 1000) - 1;
  // A commit brings the records of all the time since the one before.
  const rates = history.slice(1).map((s, i) => s.records / (s.second - history[i].second));
  /** @type {[id: string, values: number[], label: (value: number) => string][]} */
  const charts = [
    ["throughput", rates, (value) => `${count(value)} records/s`],
    ["lag", history.slice(1).map((s) => s.lag), (value) => `${count(value)} to read`],
    ["commit", history.slice(1).map((s) => s.commit_ms), (value) => `${value.toFixed(1)} ms`],
  ];
  const fresh = second - (history.at(-1)?.second ?? 0) < 10;
  for (const [id, values, label] of charts) {
    fill(id, chart(values.map((value, i) => [history[i + 1].second, value]), second, byId(id).clientWidth));
    fill(id + "-now", fresh && values.length > 0 ? label(values[values.length - 1]) : "");
  }
}

/**
 * A sum of doubles has noise in its last digits, which would only hide the others.
 * @param {string | null} cell
 * @param {Heading} heading
 */
function showCell(cell, heading) {
  if (cell === null) return element("span", "faint", "NULL");
  if (heading.kind !== "number" || !/^-?\d{1,9}\.\d*(0{6}|9{6})\d{1,3}$/.test(cell)) return cell;
  return Object.assign(element("span", "", String(Number(Number(cell).toPrecision(13)))), { title: cell });
}

/** @param {Rows} rows */
function resultCard(rows) {
  const cells = rows.cells.map((row) => row.map((cell, i) => showCell(cell, rows.headings[i])));
  return element("section", "card",
    element("div", "heading", element("h2", "", rows.name), element("span", "faint", "newest rows")),
    cells.length > 0 ? element("div", "scroll", table(rows.headings, cells)) : element("p", "faint", "No rows yet."));
}

/** @param {LetterText} letter */
function letterItem(letter) {
  const key = letter.key === null ? "" : `, key ${letter.key}`;
  return element("div", "letter",
    element("div", "reason", letter.reason), element("code", "", letter.payload ?? "NULL"),
    element("div", "faint", `${letter.topic}, partition ${letter.partition}, offset ${letter.record_offset}${key}`));
}

/** @param {Page} page */
function show(page) {
  const job = page.status, letters = page.letters ?? [];
  document.title = `${page.name} · pgweir`;
  fill("name", page.name);
  fill("plan", page.plan.trimEnd());
  showCharts(page);
  if (!job) return verdict("unhealthy", page.unhealthy || page.error);

  // Postgres doesn't hear of trouble that keeps this instance from reaching it.
  if (page.unhealthy && ["running", "catching up", "stopped"].includes(job.state)) verdict("unhealthy", page.unhealthy);
  else verdict(job.state, job.waiting_for);
  fill("warnings", ...[page.error, ...job.warnings].filter(Boolean).map((text) => element("li", "", text)));
  showFigures(job);
  showTimelines(page, job);
  showPartitions(job);
  fill("results", ...(page.results ?? []).map(resultCard));
  fill("letters-now", job.rejected > letters.length ? `newest ${letters.length} of ${count(job.rejected)}` : "");
  fill("letters", ...(letters.length > 0 ? letters.map(letterItem) : [element("p", "faint", "None. A record that can't be read or stored appears here, with the reason.")]));
}

/** @type {Page | undefined} */
let latest;

async function refresh() {
  /** @type {Page | undefined} */
  const page = await fetch("page.json").then((response) => response.json()).catch(() => undefined);
  setTimeout(refresh, 1000);
  if (page) show((latest = page));
  else verdict("unreachable", "this instance doesn't answer; below is what it said last");
}

addEventListener("resize", () => latest && show(latest));
refresh();
