// @ts-check
// Fills the page from page.json, every second.

import { byId, element, fill, table, unlessSelected, withAttributes } from "./dom.js";
import { showGraph } from "./graph.js";
import { showHistory } from "./history.js";
import { poll } from "./poll.js";
import { startResults } from "./results.js";
import { startSetAside } from "./set_aside.js";
import { timeline } from "./timeline.js";
import { count, counted, duration, sentence, size, wall } from "./words.js";

/**
 * @typedef {import("./types.js").Page} Page
 * @typedef {import("./types.js").Job} Job
 * @typedef {import("./types.js").Verdict} Verdict
 */

const silence = "this instance doesn't answer";
/** @type {Verdict} */
const unreachable = {
  state: "unreachable", tone: "bad", sentence: silence, stale: true,
  troubles: [{ problem: silence, remedy: "see whether its process is running, and ask pgweir status whether another instance is" }],
};

/**
 * @param {Verdict} verdict
 * @param {Job | undefined} job
 * @param {number} ageMillis of the job's figures
 */
function showVerdict(verdict, job, ageMillis) {
  byId("state").className = "pill " + verdict.tone;
  document.body.classList.toggle("stale", verdict.stale);
  fill("state", verdict.state);
  const labelled = (/** @type {string} */ label, /** @type {string} */ text) => element("p", "", element("strong", "", label + ": "), text);
  const notices = verdict.troubles
    .map(({ problem, remedy }) => [
      ...(problem === verdict.sentence ? [] : [element("p", "", sentence(problem))]),
      ...(remedy ? [labelled("Remedy", sentence(remedy))] : []),
    ]);
  if (verdict.state === "failing" && job?.commonest_rejection) notices.unshift([labelled("Records are rejected because", job.commonest_rejection)]);
  if (verdict.state === "failing" && job?.refusal) notices.unshift([labelled("Rows are refused because", job.refusal)]);
  if (verdict.stale) {
    const age = job ? `The figures below are ${duration(ageMillis)} old. ` : "";
    notices.push([element("p", "", age + "Nothing is lost: the job goes on from its last commit.")]);
  }
  unlessSelected("verdict", () => {
    fill("sentence", sentence(verdict.sentence));
    fill("troubles", ...notices.filter((lines) => lines.length > 0).map((lines) => element("li", `notice ${verdict.tone === "bad" ? "bad" : "doubtful"}`, ...lines)));
  });
}

/**
 * @param {Job} job
 * @param {Page} page
 */
function showFigures(job, page) {
  const about = [counted(job.instances, "instance"), `${counted(job.state_rows, "row")} of state in ${size(job.state_bytes)}`];
  if (job.slots.length > 0) about.push(`${size(Math.max(...job.slots.map((slot) => slot.retained_bytes)))} of WAL retained`);
  fill("about", [...about, job.time_zone].join(" · "));

  // A record has an outcome in each INSERT, so the outcomes of several don't add up to the records.
  const several = page.graph.flatMap((node) => node.inserts ?? []).length > 1;
  const toKafka = page.graph.some((node) => node.topic);
  /** @type {[shown: boolean, label: string, value: number, tone?: string][]} */
  const figures = [
    [true, "Records read", job.records],
    [!several, "Counted", job.counted],
    [!several, "Late but counted", job.overdue],
    [!several, "Filtered", job.filtered],
    [!several, "Too late", job.late, "doubtful"],
    [!several, "Rejected", job.rejected, "bad"],
    [job.stages.length > 0, "Open windows", job.open_windows],
    [true, toKafka ? "Rows committed" : "Rows published", job.published],
    [true, "Rows corrected", job.corrected, "doubtful"],
    [job.refused > 0, "Rows refused", job.refused, "bad"],
    [toKafka, "Rows waiting to be sent", job.unsent, job.state === "running" ? "" : "bad"],
  ];
  fill("totals", ...figures.filter(([shown]) => shown).map(([, label, value, tone]) =>
    element("div", "", element("dt", "", label), element("dd", (value > 0 && tone) || "", count(value)))));

  byId("inserts").hidden = !several || job.inserts.length === 0;
  const numbers = ["Read", "Counted", "Filtered", "Too late", "Rejected", "Rows published", "Rows corrected"].map((name) => ({ name, kind: "number" }));
  fill("inserts", table([{ name: "INSERT INTO", kind: "text" }, ...numbers], job.inserts.map((i) =>
    [i.insert_name, ...[i.records, i.counted, i.filtered, i.late, i.rejected, i.published, i.corrected].map(count)])));
}

/**
 * @param {Job} job
 * @param {string} words how far the rebuild has come
 */
function showRebuild({ rebuild }, words) {
  byId("rebuild").hidden = rebuild === null || words === "";
  if (rebuild === null) return;
  fill("rebuild-now", words);
  withAttributes(byId("rebuild-bar"), { max: Math.max(rebuild.total, 1), value: rebuild.done });
}

/** @param {Job} job */
function showPartitions(job) {
  const headings = [["Topic", "text"], ["Partition", "number"], ["Watermark", "time"], ["", "text"], ["Lag", "number"]];
  fill("partition-rows", table(headings.map(([name, kind]) => ({ name, kind })), job.partitions.map((p) => [
    p.topic, String(p.partition), p.watermark ? wall(p.watermark) : "none",
    p.idle ? element("span", "pill", "idle") : "", p.unit === "bytes" ? size(p.lag) : count(p.lag),
  ])));
}

/** @param {import("./types.js").Snapshot} snapshot */
function showTimelines({ status: job, timelines }) {
  const drawn = timelines.filter(({ slices }) => slices.length > 0);
  byId("windows").hidden = drawn.length === 0;
  const present = new Set(drawn.flatMap(({ slices }) => slices.map(({ state }) => state)));
  if (present.has("corrected")) present.add("published"); // a corrected bar is a published one with a cap
  const legend = { published: "published", corrected: "corrected by late events", refused: "rows refused", empty: "closed, with no rows", open: "open" };
  fill("legend", ...Object.entries(legend).filter(([state]) => present.has(state)).map(([state, meaning]) => element("li", state, meaning)));
  fill("timelines", ...drawn.flatMap(({ stage: number, slices }) => {
    const stage = job.stages.find((other) => other.stage === number);
    const caption = job.stages.length > 1 ? [element("p", "faint small", `Stage ${number}, for ${stage?.insert_name}: ${stage?.waiting_for}`)] : [];
    return [...caption, timeline(slices, stage?.watermark ?? null, byId("timelines").clientWidth)];
  }));
}

/** @type {{page: Page, at: number} | undefined} the last answer */
let latest;
let answering = true;

function show() {
  const sinceAnswer = latest ? Date.now() - latest.at : 0;
  const page = latest?.page;
  const snapshot = page?.snapshot.value;
  const verdict = answering && page ? page.verdict : unreachable;
  showVerdict(verdict, snapshot?.status, (page?.snapshot.age_ms ?? 0) + sinceAnswer);
  if (!page) return;
  document.title = `${verdict.tone === "bad" ? `(${verdict.state}) ` : ""}${page.name} · pgweir`;
  fill("name", page.name);
  fill("plan", page.plan.trimEnd());
  showHistory(page.history, page.now + Math.round(sinceAnswer / 1000));
  unlessSelected("graph", () => showGraph(answering ? page : { ...page, holder: null }));
  if (!snapshot) return;
  byId("figures").hidden = false;
  showRebuild(snapshot.status, page.rebuild);
  unlessSelected("figures", () => showFigures(snapshot.status, page));
  unlessSelected("windows", () => showTimelines(snapshot));
  unlessSelected("partitions", () => showPartitions(snapshot.status));
}

poll(() => "page.json", (/** @type {Page | undefined} */ page) => {
  answering = page !== undefined;
  if (page && !latest) {
    startResults(page.tables);
    startSetAside();
  }
  if (page) latest = { page, at: Date.now() };
  show();
});
addEventListener("resize", () => latest && show());
