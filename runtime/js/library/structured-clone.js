(
  /** @param {{ cloneUnopened: (value: object) => object | undefined }} helpers */
  ({ cloneUnopened }) => {
    const { toStringTag } = Symbol; // now, because a run that reads Symbol gets no interpreter used again
    const errorClasses = [EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError];

    /** @param {string} what */
    function refuse(what) {
      throw Object.assign(new Error(`${what} cannot be cloned; leave it out, or use JSON.stringify`), { name: "DataCloneError" });
    }

    /** A new object of the same kind, without what it contains. @param {any} value @param {(value: any) => any} clone */
    function shell(value, clone) {
      if (Array.isArray(value)) return Object.assign([], { length: value.length });
      if (ArrayBuffer.isView(value)) {
        const { [toStringTag]: kind, length = value.byteLength } = /** @type {any} */ (value);
        return new /** @type {any} */ (globalThis)[kind](clone(value.buffer), value.byteOffset, length);
      }
      if (value instanceof Error) {
        const Class = errorClasses.find((known) => known.name === value.name) ?? Error;
        return "cause" in value ? new Class(value.message, { cause: clone(value.cause) }) : new Class(value.message);
      }
      const kind = Object.prototype.toString.call(value).slice("[object ".length, -1);
      switch (kind) {
        case "Object":
        case "Arguments":
          return {};
        case "Date":
          return new Date(value.getTime());
        case "RegExp":
          return new RegExp(value.source, value.flags);
        case "Map":
          return new Map();
        case "Set":
          return new Set();
        case "ArrayBuffer":
          return value.slice(0);
        case "Boolean":
        case "Number":
        case "String":
        case "BigInt":
          return Object(value.valueOf());
        default:
          return refuse(`a ${kind}`);
      }
    }

    /** @param {any} root @param {{ transfer?: unknown[] }} [options] */
    function structuredClone(root, options) {
      if (options?.transfer?.length) refuse("what is to be transferred");
      const copies = new Map();
      /** Shells whose contents are still to be copied. A list, and not recursion, so that depth costs no stack. @type {any[][]} */
      const unfilled = [];

      /** @param {any} value */
      function clone(value) {
        if (typeof value === "function" || typeof value === "symbol") refuse(`a ${typeof value}`);
        if (typeof value !== "object" || value === null) return value;
        if (!copies.has(value)) {
          const whole = cloneUnopened(value);
          copies.set(value, whole ?? shell(value, clone));
          if (!whole) unfilled.push([value, copies.get(value)]);
        }
        return copies.get(value);
      }

      const result = clone(root);
      for (let next; (next = unfilled.pop()); ) {
        const [value, copy] = next;
        if (copy instanceof Map) for (const [key, item] of value) copy.set(clone(key), clone(item));
        else if (copy instanceof Set) for (const item of value) copy.add(clone(item));
        else if (Array.isArray(copy) || Object.getPrototypeOf(copy) === Object.prototype) {
          for (const name of Object.keys(value)) {
            const item = clone(value[name]);
            if (name !== "__proto__") copy[name] = item;
            else Object.defineProperty(copy, name, { value: item, writable: true, enumerable: true, configurable: true });
          }
        }
      }
      return result;
    }

    return { structuredClone };
  }
);
