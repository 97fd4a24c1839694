/**
 * @file One row for each thing, however many answers bring it and however many views show it.
 *
 * Answers can overtake each other and the reader's own writes. So each field remembers when it was
 * true, and an answer to a request that began before then leaves it alone.
 */

import { Cell } from "../ui/cell.js";

let clock = 0;

/** A moment later than all before it. */
export const now = () => ++clock;

/**
 * @template {object} T
 * @extends {Cell<T>}
 */
export class Row extends Cell {
  /** @type {Record<string, number>} */
  #moments = {};

  /**
   * Takes the reader's own change.
   * @param {Partial<T>} fields
   * @param {number} [moment] `Infinity` keeps answers out until the next such change.
   */
  change(fields, moment = now()) {
    for (const name of Object.keys(fields)) this.#moments[name] = moment;
    const old = new Map(Object.entries(this.value));
    const differs = Object.entries(fields).some(([name, value]) => old.get(name) !== value);
    if (differs) this.set({ ...this.value, ...fields });
  }

  /**
   * Takes what an answer says.
   * @param {Partial<T>} fields
   * @param {number} asked When its request began.
   */
  absorb(fields, asked) {
    const fresh = Object.entries(fields).filter(([name]) => (this.#moments[name] ?? 0) <= asked);
    this.change(/** @type {Partial<T>} */ (Object.fromEntries(fresh)), asked);
  }
}

/**
 * A row stays for as long as some view holds it.
 * @template {object} T
 */
export class Table {
  /** @type {Map<string, WeakRef<Row<T>>>} */
  #rows = new Map();
  #cleared = 0;
  /** @type {FinalizationRegistry<string>} */
  #unused = new FinalizationRegistry((key) => this.find(key) ?? this.#rows.delete(key));

  /** @param {string} key */
  find(key) {
    return this.#rows.get(key)?.deref();
  }

  /**
   * @param {string} key
   * @param {T} fields
   * @param {number} asked When the request for them began.
   */
  keep(key, fields, asked) {
    // It was asked for under another login.
    if (asked < this.#cleared) return new Row(fields);
    let row = this.find(key);
    if (!row) {
      row = new Row(fields);
      this.#rows.set(key, new WeakRef(row));
      this.#unused.register(row, key);
    }
    row.absorb(fields, asked);
    return row;
  }

  clear() {
    this.#rows.clear();
    this.#cleared = now();
  }
}
