// NOTIFY between Kira's processes. A notification can be lost, so it only prompts a read of the rows.
import { EventEmitter } from 'node:events';
import type { Delta } from '../core/events.ts';
import type { Address } from '../core/message.ts';
import type { WakeRequest } from '../core/orchestration.ts';
import type { Database, Sql } from './db.ts';

interface Topics {
  events: undefined;
  outbox: undefined;
  jobs: undefined;
  /** A space of the search index has new passages, from this id on. */
  passages: { space: string; fromId: number };
  /** The owner has sent /doctor, and the report should go to this chat. */
  doctor: { sessionId: string; conversationId: number; address: Address | null };
  /** A turn has begun that a chat is waiting for. */
  turn: undefined;
  /** Something is being forgotten. */
  forgetting: undefined;
  /** A file is waiting to be indexed. */
  files: undefined;
  /** A login to the dashboard has ended. */
  logins: undefined;
  /** A run that should stop. */
  stop: string;
  /** A background command has started or ended, or should stop. */
  process: string;
  delta: Delta;
  /** An MCP server to connect to anew. */
  mcp: string;
  /** A workflow to signal, once the transaction has committed. */
  wake: WakeRequest;
}

const TOPICS: (keyof Topics)[] = [
  'events',
  'outbox',
  'jobs',
  'passages',
  'forgetting',
  'files',
  'doctor',
  'turn',
  'logins',
  'stop',
  'process',
  'delta',
  'mcp',
  'wake',
];

export interface Bus {
  /** Returns the function that ends the subscription. */
  on<Topic extends keyof Topics>(topic: Topic, handle: (payload: Topics[Topic]) => void): () => void;
}

/** The SQL expression that notifies, for a statement that does so as it writes. */
export const notification = <Topic extends keyof Topics>(sql: Sql, topic: Topic, payload: Topics[Topic]) =>
  sql`pg_notify(${topic}, ${JSON.stringify(payload) ?? ''})`;

export async function notify<Topic extends keyof Topics>(sql: Sql, topic: Topic, payload: Topics[Topic]): Promise<void> {
  await sql`select ${notification(sql, topic, payload)}`;
}

export async function openBus(db: Database): Promise<Bus> {
  const emitter = new EventEmitter().setMaxListeners(0);
  for (const topic of TOPICS) {
    const catchUp = (): void => void (['events', 'outbox', 'logins'].includes(topic) && emitter.emit(topic));
    await db.listen(topic, (payload) => emitter.emit(topic, payload ? JSON.parse(payload) : undefined), catchUp);
  }
  return {
    on(topic, handle) {
      emitter.on(topic, handle);
      return () => emitter.off(topic, handle);
    },
  };
}
