// @ts-check
// Draws the job as its graph: a box for each source, operator and sink, and the arrows between them.

import { byId, element, fill, shape, withAttributes } from "./dom.js";
import { count, counted, size, wall } from "./words.js";

/**
 * @typedef {import("./types.js").GraphNode} GraphNode
 * @typedef {import("./types.js").Job} Job
 * @typedef {[label: string, value: string]} Fact
 */

// A layer narrower than this can't be read, so the graph then runs downwards.
const narrowestLayer = 235;

const sum = (/** @type {number[]} */ numbers) => numbers.reduce((a, b) => a + b, 0);

/**
 * Sorts the nodes into layers, each after all that feed it. The sinks share the last.
 * @param {GraphNode[]} nodes
 */
function layered(nodes) {
  /** @type {Map<string, number>} */
  const depths = new Map();
  for (const { id, inputs } of nodes) depths.set(id, Math.max(-1, ...inputs.map((input) => depths.get(input) ?? 0)) + 1);
  const last = Math.max(...depths.values());
  return Array.from({ length: last + 1 }, (_, depth) => nodes.filter(({ id, role }) => (role === "sink" ? last : depths.get(id)) === depth));
}

/**
 * @param {GraphNode} node
 * @param {Job} job
 * @returns {Fact[]}
 */
function sourceFacts(node, job) {
  const partitions = job.partitions.filter(({ source }) => source === node.name);
  const lag = sum(partitions.map((partition) => partition.lag));
  /** @type {Fact[]} */
  const facts = [["Records out", count(job.sources[node.name] ?? 0)], ["Lag", partitions[0]?.unit === "bytes" ? size(lag) : count(lag)]];
  const active = partitions.filter(({ idle }) => !idle);
  const watermarks = (active.length > 0 ? active : partitions).map(({ watermark }) => watermark ?? "").sort();
  const watermark = active.length > 0 ? watermarks[0] : watermarks.at(-1);
  return watermark ? [...facts, ["Watermark", wall(watermark)]] : facts;
}

/**
 * @param {GraphNode} node
 * @param {Job} job
 * @returns {Fact[]}
 */
function operatorFacts(node, job) {
  const operator = job.operators.find(({ stage }) => stage === node.stage);
  if (!operator) return [];
  /** @type {Fact[]} */
  const facts = [
    ["Rows in", count(operator.rows_in)], ["Rows out", count(operator.rows_out)],
    ["State", `${counted(operator.state_rows, "row")}, ${size(operator.state_bytes)}`],
  ];
  return operator.watermark ? [...facts, ["Watermark", wall(operator.watermark)]] : facts;
}

/**
 * @param {GraphNode} node
 * @param {Job} job
 * @returns {Fact[]}
 */
function sinkFacts(node, job) {
  const inserts = job.inserts.filter(({ insert_name }) => node.inserts?.includes(insert_name));
  const corrected = sum(inserts.map((insert) => insert.corrected));
  /** @type {Fact[]} */
  const facts = [["Rows in", count(sum(inserts.map((insert) => insert.published)) + corrected)], ["Corrections", count(corrected)]];
  return node.topic ? [...facts, ["Waiting to be sent", count(job.unsent_by_topic?.[node.topic] ?? 0)]] : facts;
}

/**
 * @param {GraphNode} node
 * @param {Job | undefined} job
 * @param {import("./types.js").Holder | null} holder
 */
function box(node, job, holder) {
  const factsOf = { source: sourceFacts, operator: operatorFacts }[node.role] ?? sinkFacts;
  const facts = job ? factsOf(node, job) : [];
  const holds = holder?.node === node.id;
  const waitsFor = job?.operators.find(({ stage }) => stage === node.stage)?.waiting_for ?? "";
  return withAttributes(
    element("div", holds ? `node holder ${holder.tone}` : "node",
      element("div", "faint small", node.role === "operator" ? node.id : node.role),
      element("h3", "", node.name),
      element("div", "faint small", node.detail),
      element("dl", "", ...facts.flatMap(([label, value]) => [element("dt", "", label), element("dd", "", value)])),
      ...(holds ? [element("p", "why", `Holds the job back: ${holder.why}`)] : [])),
    { "data-id": node.id, title: waitsFor });
}

/**
 * Draws the arrows between the boxes, where the browser has put those.
 * @param {GraphNode[]} nodes
 * @param {boolean} downwards
 */
function arrows(nodes, downwards) {
  const area = byId("nodes").getBoundingClientRect();
  const boxes = new Map([...byId("nodes").querySelectorAll(".node")].map((node) => [node.getAttribute("data-id"), node.getBoundingClientRect()]));
  const paths = nodes.flatMap(({ id, inputs }) => inputs.map((input) => {
    const from = /** @type {DOMRect} */ (boxes.get(input));
    const to = /** @type {DOMRect} */ (boxes.get(id));
    const [x1, y1] = downwards ? [from.x + from.width / 2, from.bottom] : [from.right, from.y + from.height / 2];
    const [x2, y2] = downwards ? [to.x + to.width / 2, to.top] : [to.left, to.y + to.height / 2];
    const bend = downwards ? `${x1},${y2 - 14} ${x2},${y1 + 14}` : `${x2 - 18},${y1} ${x1 + 18},${y2}`;
    const head = downwards ? "m-5,-7l5,7l5,-7" : "m-7,-5l7,5l-7,5";
    return shape("path", { class: "arrow", d: `M${x1},${y1}C${bend} ${x2},${y2}${head}` });
  }));
  return shape("svg", { width: area.width, height: area.height, viewBox: `${area.x} ${area.y} ${area.width} ${area.height}`, "aria-hidden": "true" }, ...paths);
}

/** @param {import("./types.js").Page} page */
export function showGraph({ graph, snapshot, holder }) {
  const job = snapshot.value?.status;
  const layers = layered(graph);
  const downwards = layers.length * narrowestLayer > byId("nodes").clientWidth;
  byId("nodes").className = downwards ? "downwards" : "across";
  fill("nodes", ...layers.map((layer) => element("div", "layer", ...layer.map((node) => box(node, job, holder)))));
  fill("arrows", arrows(graph, downwards));

  const uncounted = job ? job.records - sum(Object.values(job.sources)) : 0;
  fill("graph-note", uncounted > 0 ? `Its counts leave out the first ${counted(uncounted, "record")}, which an earlier version of pgweir read.` : "");
}
