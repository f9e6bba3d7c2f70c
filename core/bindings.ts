// Maps a session key to an agent.

import { matchesAny } from './text.ts';

interface Binding {
  match: string;
  agent: string;
}

/** A pattern for a chat also covers the threads in it. */
const matches = (pattern: string, key: string): boolean =>
  matchesAny(pattern.split(':').length === 3 ? [pattern, `${pattern}:*`] : [pattern], key);

/** The first binding that matches wins. A chat whose id has changed has two keys. */
export const bindingFor = (bindings: Binding[], ...keys: string[]): Binding | undefined =>
  bindings.find(({ match }) => keys.some((key) => matches(match, key)));
