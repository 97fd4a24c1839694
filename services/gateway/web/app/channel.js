/**
 * @file Tells every element that shows a thing that the thing has changed.
 *
 * One post can be on show in several places, some on pages kept for the Back button. A listener
 * lives exactly as long as its element, so nothing has to unsubscribe.
 */

/** @template T */
export class Channel {
  /** @type {Set<WeakRef<Element>>} */
  #elements = new Set();

  /** @type {WeakMap<Element, (value: T) => void>} */
  #listeners = new WeakMap();

  /**
   * @param {Element} element Has at most one listener on each channel.
   * @param {(value: T) => void} listener
   */
  watch(element, listener) {
    this.#elements.add(new WeakRef(element));
    this.#listeners.set(element, listener);
  }

  /** @param {T} value */
  publish(value) {
    for (const reference of [...this.#elements]) {
      const element = reference.deref();
      if (element) this.#listeners.get(element)?.(value);
      else this.#elements.delete(reference);
    }
  }
}
