// The names under which servers' tools reach the model: `server__tool`, within what every vendor accepts.

import { matchesAny } from '../text.ts';

const SEPARATOR = '__';
const MAX_PREFIX = 24;
const MAX_NAME = 64;

/** The two tools through which the rest load on demand. */
export const TOOL_SEARCH = 'tool_search';
export const TOOL_CALL = 'tool_call';

/** FNV-1a. */
function hashOf(text: string): string {
  const hash = new TextEncoder().encode(text).reduce((sum, byte) => Math.imul(sum ^ byte, 0x01000193), 0x811c9dc5);
  return (hash >>> 0).toString(16).padStart(8, '0');
}

/** It starts with a letter, and never holds the separator. */
export function serverPrefix(server: string): string {
  const plain = server.replace(/[^A-Za-z0-9-]+/g, '_').replace(/^_|_$/g, '');
  const prefix = /^[a-z]/i.test(plain) ? plain : `s${plain || hashOf(server)}`;
  return prefix.length <= MAX_PREFIX ? prefix : `${prefix.slice(0, MAX_PREFIX - 9)}-${hashOf(server)}`;
}

/** A name that had to change ends in a hash of the real one, so it never passes to another tool, and a grant never does. */
export function safeName(server: string, tool: string): string {
  const name = serverPrefix(server) + SEPARATOR + tool;
  if (name.length <= MAX_NAME && /^[\w-]+$/.test(name)) return name;
  return `${name.replace(/[^\w-]+/g, '_').slice(0, MAX_NAME - 9)}_${hashOf(tool)}`;
}

/** No tool of Kira's own has the separator in its name. */
export const isMcpName = (name: string): boolean => name.includes(SEPARATOR);

export const isOfServer = (name: string, server: string): boolean => name.startsWith(serverPrefix(server) + SEPARATOR);

/** Whether a list of tools, such as an agent's, has this one. Only a pattern for servers' tools may hold a `*`. */
export const listsTool = (list: readonly string[], name: string): boolean =>
  list.includes(name) || matchesAny(list.filter(isMcpName), name);
