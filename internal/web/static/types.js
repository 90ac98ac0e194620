// @ts-check
// The shapes of what the server sends. They mirror the Go types of the same names. No browser loads this file.

/**
 * @typedef {{problem: string, remedy: string}} Trouble
 * @typedef {{source: string, topic: string, partition: number, unit: string, lag: number, watermark: string | null, idle: boolean}} Partition
 * @typedef {{stage: number, insert_name: string, kind: string, watermark: string | null, waiting_for: string}} Stage
 * @typedef {Stage & Record<"rows_in" | "rows_out" | "state_rows" | "state_bytes", number>} Operator
 * @typedef {Record<"records" | "counted" | "filtered" | "late" | "rejected" | "published" | "corrected", number>} Outcomes
 * @typedef {Outcomes & {insert_name: string}} Insert
 * @typedef {Outcomes & Record<"instances" | "overdue" | "refused" | "unsent" | "open_windows" | "state_rows" | "state_bytes", number> & {
 *   state: string, time_zone: string, commonest_rejection: string | null, refusal: string | null, rebuild: {done: number, total: number} | null,
 *   partitions: Partition[], stages: Stage[], operators: Operator[], inserts: Insert[], slots: {retained_bytes: number}[],
 *   sources: Record<string, number>, unsent_by_topic: Record<string, number> | null}} Job
 * @typedef {{start: string, end: string, rows: number, state: string}} Slice
 * @typedef {{status: Job, timelines: {stage: number, slices: Slice[]}[]}} Snapshot
 * @typedef {{id: string, role: string, name: string, detail: string, inputs: string[], stage?: number, inserts?: string[], topic?: string}} GraphNode
 * @typedef {{node: string, why: string, tone: string}} Holder
 * @typedef {{second: number, rate: number, lag: number, commit_ms: number | null, after_gap: boolean}} Sample
 * @typedef {{state: string, tone: string, sentence: string, troubles: Trouble[], stale: boolean}} Verdict
 * @typedef {{name: string, plan: string, graph: GraphNode[], tables: string[], now: number, history: Sample[],
 *   snapshot: Reading<Snapshot>, verdict: Verdict, holder: Holder | null, rebuild: string}} Page
 *
 * @typedef {{name: string, kind: string}} Heading
 * @typedef {{until: string, skip: number}} Cursor
 * @typedef {{headings: Heading[], cells: (string | null)[][], corrected: boolean[], time: number, keys: number[], caveat: string,
 *   shown: number, older: Cursor | null}} Results
 * @typedef {{id: number, at: string, place: string, outcomes: {insert_name: string, reason: string}[], key: string | null,
 *   payload: string | null, bytes: number, cut: boolean}} Aside
 * @typedef {{items: Aside[], older: number, remedy: string}} Asides
 */

/**
 * @template T
 * @typedef {{value: T | null, age_ms: number, trouble: Trouble | null}} Reading
 */

export {};
