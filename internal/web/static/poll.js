// @ts-check
// Asks the server again and again.

import { element } from "./dom.js";
import { duration, sentence } from "./words.js";

const everyMillis = 1000;
// The server answers within a second whatever Postgres does, so a longer silence is its own.
const timeoutMillis = 4000;
const staleMillis = 8000;

/**
 * Shows the answer to a question every second. It returns a function that asks at once, for when the question has changed.
 * @template T
 * @param {() => string} question a URL
 * @param {(answer: T | undefined) => void} show is given undefined if no answer came
 */
export function poll(question, show) {
  let round = 0;
  let timer = 0;
  async function ask() {
    clearTimeout(timer);
    round++;
    const asked = round;
    const answer = await fetch(question(), { signal: AbortSignal.timeout(timeoutMillis) })
      .then((response) => response.json())
      .catch(() => undefined);
    if (asked !== round) return;
    timer = setTimeout(ask, everyMillis);
    show(answer);
  }
  ask();
  return ask;
}

/**
 * Says why a card's content is not that of now, if it isn't.
 * @param {import("./types.js").Reading<unknown>} reading
 */
export function staleness({ value, age_ms, trouble }) {
  const parts = trouble ? [sentence(trouble.problem)] : [];
  if (value && (trouble || age_ms > staleMillis)) parts.push(`What is shown is ${duration(age_ms)} old.`);
  return parts.length > 0 ? [element("p", "notice bad", parts.join(" "))] : [];
}

/** Walks back through stretches of a list, and forth again. */
export class Pager {
  /** @type {Record<string, string>[]} the parameters of each stretch up to the one that is shown */
  #trail = [];
  /** @type {Record<string, string> | null} */
  #older = null;
  #buttons;

  /**
   * @param {HTMLElement} card has the buttons
   * @param {() => void} changed
   */
  constructor(card, changed) {
    this.#buttons = /** @type {HTMLButtonElement[]} */ ([...card.querySelectorAll(".pager button")]);
    const [newer, older] = this.#buttons;
    newer.addEventListener("click", () => {
      this.#trail.pop();
      changed();
    });
    older.addEventListener("click", () => {
      if (!this.#older) return;
      this.#trail.push(this.#older);
      this.#older = null;
      changed();
    });
  }

  /** The parameters that ask for the stretch. */
  get parameters() {
    return this.#trail.at(-1) ?? {};
  }

  /** Goes back to the newest. */
  reset() {
    this.#trail = [];
    this.#older = null;
  }

  /** @param {Record<string, string> | null} older the parameters of the next stretch, if there is one */
  offer(older) {
    this.#older = older;
    // Unlike disabled, this leaves a button its focus.
    this.#buttons[0].setAttribute("aria-disabled", String(this.#trail.length === 0));
    this.#buttons[1].setAttribute("aria-disabled", String(older === null));
  }
}
