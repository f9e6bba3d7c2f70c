// Node's fetch gives up after five minutes of silence, and wakes twice a second to see whether they are over.

interface Dispatcher {
  dispatch(options: object, handler: unknown): boolean;
}

/** Every copy of undici, Node's own too, shares its global dispatcher under this name. Importing one to ask for it would cost 20 MB. */
const GLOBAL_DISPATCHER = Symbol.for('undici.globalDispatcher.1');

const dispatcher: Dispatcher = {
  dispatch: (options, handler) =>
    (Reflect.get(globalThis, GLOBAL_DISPATCHER) as Dispatcher).dispatch({ ...options, headersTimeout: 0, bodyTimeout: 0 }, handler),
};

/** Options for a fetch that has a time limit of its own, which turn Node's off. Bun and Deno ignore them. */
export const UNTIMED: object = { dispatcher };
