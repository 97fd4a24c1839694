/**
 * @file Values that elements follow.
 *
 * One thing can be on show in several places, some on pages kept for the Back button. A listener
 * lives exactly as long as its owner, so nothing has to unsubscribe.
 */

/** @type {WeakMap<object, unknown[]>} */
const listenersOf = new WeakMap();

/** @template T */
export class Channel {
  /** @type {Set<WeakRef<(value: T) => void>>} */
  #listeners = new Set();

  /**
   * @param {object} owner An element, or `window` to listen for good.
   * @param {(value: T) => void} listener
   */
  watch(owner, listener) {
    listenersOf.set(owner, [...(listenersOf.get(owner) ?? []), listener]);
    this.#listeners.add(new WeakRef(listener));
  }

  /** @param {T} value */
  publish(value) {
    for (const reference of [...this.#listeners]) {
      const listener = reference.deref();
      if (listener) listener(value);
      else this.#listeners.delete(reference);
    }
  }
}

/**
 * @template T
 * @extends {Channel<T>}
 */
export class Cell extends Channel {
  /** @param {T} value */
  constructor(value) {
    super();
    this.value = value;
  }

  /** @param {T} value */
  set(value) {
    if (value === this.value) return;
    this.value = value;
    this.publish(value);
  }

  /**
   * Draws now, and again at each change.
   * @template {object} Owner
   * @param {Owner} owner
   * @param {(value: T, owner: Owner) => void} draw
   */
  bind(owner, draw) {
    const redraw = () => draw(this.value, owner);
    this.watch(owner, redraw);
    redraw();
    return owner;
  }
}
