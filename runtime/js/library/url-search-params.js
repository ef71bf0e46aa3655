(
  /** @param {{ parseForm: (text: string) => [string, string][], escapeForm: (text: string) => string }} helpers */
  ({ parseForm, escapeForm }) => {
    /**
     * For URL: replaces the pairs with a query's, and has each later change reported.
     * @type {(params: URLSearchParams, query: string, changed: () => void) => void}
     */
    let follow;
    const { iterator } = Symbol; // now, because a run that reads Symbol gets no interpreter used again

    class URLSearchParams {
      /** @type {[string, string][]} */
      #pairs = [];
      #changed = () => {};

      static {
        follow = (params, query, changed) => {
          params.#pairs = parseForm(query);
          params.#changed = changed;
        };
      }

      /** @param {any} init */
      constructor(init = "") {
        if (typeof init !== "object" || init === null) {
          this.#pairs = parseForm(String(init).replace(/^\?/, ""));
          return;
        }
        for (const pair of init[iterator] ? init : Object.entries(init)) {
          const [name, value, ...more] = pair;
          if (typeof pair !== "object" || pair.length < 2 || more.length > 0) throw new TypeError("each pair must be [name, value]");
          this.append(name, value);
        }
      }

      get size() {
        return this.#pairs.length;
      }

      /** @param {unknown} name @param {unknown} value */
      append(name, value) {
        this.#pairs.push([String(name), String(value)]);
        this.#changed();
      }

      /** @param {unknown} name @param {unknown} [value] @returns {(pair: [string, string]) => boolean} */
      #matcher(name, value) {
        const wanted = String(name);
        return (pair) => pair[0] === wanted && (value === undefined || pair[1] === String(value));
      }

      /** @param {unknown} name @param {unknown} [value] */
      delete(name, value) {
        const matches = this.#matcher(name, value);
        this.#pairs = this.#pairs.filter((pair) => !matches(pair));
        this.#changed();
      }

      /** @param {unknown} name */
      get(name) {
        return this.#pairs.find(this.#matcher(name))?.[1] ?? null;
      }

      /** @param {unknown} name */
      getAll(name) {
        return this.#pairs.filter(this.#matcher(name)).map((pair) => pair[1]);
      }

      /** @param {unknown} name @param {unknown} [value] */
      has(name, value) {
        return this.#pairs.some(this.#matcher(name, value));
      }

      /** @param {unknown} name @param {unknown} value */
      set(name, value) {
        const first = this.#pairs.findIndex(this.#matcher(name));
        this.delete(name);
        this.#pairs.splice(first < 0 ? this.size : first, 0, [String(name), String(value)]);
      }

      sort() {
        this.#pairs.sort((a, b) => (a[0] < b[0] ? -1 : a[0] > b[0] ? 1 : 0));
        this.#changed();
      }

      /** @param {(value: string, name: string, params: unknown) => void} visit @param {unknown} [self] */
      forEach(visit, self) {
        for (const [name, value] of this) visit.call(self, value, name, this);
      }

      keys() {
        return this.entries().map((pair) => pair[0]);
      }

      values() {
        return this.entries().map((pair) => pair[1]);
      }

      /** It sees changes that are made on the way. */
      *entries() {
        for (let i = 0; i < this.#pairs.length; i++) yield [...this.#pairs[i]];
      }

      [Symbol.iterator]() {
        return this.entries();
      }

      get [Symbol.toStringTag]() {
        return "URLSearchParams";
      }

      toString() {
        return this.#pairs.map((pair) => escapeForm(pair[0]) + "=" + escapeForm(pair[1])).join("&");
      }
    }

    return { URLSearchParams, follow };
  }
);
