// @ts-check
// The lists of dead letters, late events and refused rows.

import { byId, element, fill, unlessSelected, withAttributes } from "./dom.js";
import { Pager, poll, staleness } from "./poll.js";
import { counted, sentence, wall } from "./words.js";

const kindPicker = /** @type {HTMLSelectElement} */ (byId("kind"));

/** @type {Record<string, string>} */
const whenEmpty = {
  dead_letters: "None. A record that can't be read or stored appears here, with the reason.",
  late_events: "None. A record that comes after its window is final appears here.",
  refused_rows: "None. A result row that can't be computed or stored appears here, with the reason.",
};

/** @param {import("./types.js").Aside} aside */
function item({ id, at, place, outcomes, key, payload, bytes, cut }) {
  const about = [id > 0 && `id ${id}`, `set aside at ${wall(at)} UTC`, place, id > 0 && counted(bytes, "byte")].filter(Boolean).join(" · ");
  const text = (/** @type {string} */ content) => withAttributes(element("pre", "scroll", content), { tabindex: 0 });
  return element("article", "aside",
    element("div", "faint small", about),
    ...outcomes.map(({ insert_name, reason }) => element("div", "reason", element("span", "faint", `INSERT INTO ${insert_name}: `), reason)),
    ...(key === null ? [] : [text(`key: ${key}`)]),
    ...(payload === null ? [] : [text(payload)]),
    ...(cut ? [element("p", "notice doubtful", "This is only its beginning. To see it all: pgweir dead-letters --list --json")] : []));
}

/** Begins to show what the job has set aside. */
export function startSetAside() {
  const pager = new Pager(byId("set-aside"), askAgain);
  const ask = poll(() => "set-aside.json?" + new URLSearchParams({ kind: kindPicker.value, ...pager.parameters }), show);

  /** @param {import("./types.js").Reading<import("./types.js").Asides> | undefined} reading */
  function show(reading) {
    if (!reading) return;
    const asides = reading.value;
    fill("asides-notice", ...staleness(reading));
    unlessSelected("set-aside", () => {
      pager.offer(asides?.older ? { from: String(asides.older) } : null);
      if (!asides) fill("asides");
      else if (asides.items.length === 0) fill("asides", element("p", "faint", whenEmpty[kindPicker.value]));
      else fill("asides", element("p", "remedy", element("strong", "", "Remedy: "), sentence(asides.remedy)), ...asides.items.map(item));
    });
  }

  function askAgain() {
    getSelection()?.removeAllRanges();
    ask();
  }

  kindPicker.addEventListener("change", () => {
    pager.reset();
    askAgain();
  });
}
