// A bus without Postgres, for tests that run on fake timers.
import { EventEmitter } from 'node:events';

/** `emitter` sends its notifications, and shows who still listens. */
export function localBus() {
  const emitter = new EventEmitter();
  return { emitter, bus: { on: (topic, handle) => emitter.on(topic, handle) && (() => emitter.off(topic, handle)) } };
}
