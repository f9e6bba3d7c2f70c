// A session's messages: the latest page, kept current, and earlier ones on request.
import type { MessageView } from '../../core/views/chat.ts';
import { get, url } from '../lib/api.ts';
import { idOf, merge, type Pages } from '../lib/lists.ts';
import { Live } from '../lib/live.svelte.ts';

export type History = Pages<MessageView>;

export const combine = (known: MessageView[], added: MessageView[]): MessageView[] =>
  merge(known, added, idOf).sort((a, b) => Number(a.id) - Number(b.id));

export async function fetchPage(sessionId: string, before?: string | number, limit = 50): Promise<History> {
  const items = await get<MessageView[]>(url`/sessions/${sessionId}/messages?limit=${limit}` + (before ? url`&before=${before}` : ''));
  return { items, before: items.length === limit ? items[0]?.id : undefined };
}

/** From the latest message back to the wanted one. */
async function fetchBackTo(sessionId: string, wanted: string | undefined): Promise<History> {
  let history = await fetchPage(sessionId);
  while (Number(history.before) > Number(wanted)) {
    const older = await fetchPage(sessionId, history.before, 200);
    history = { ...older, items: [...older.items, ...history.items] };
  }
  return history;
}

const change = (history: History, id: string, changes: Partial<MessageView>): History => ({
  ...history,
  items: history.items.map((item) => (item.id === id ? { ...item, ...changes } : item)),
});

export const liveHistory = (sessionId: string, wanted: string | undefined): Live<History> =>
  new Live(() => fetchBackTo(sessionId, wanted), {
    // One that is known already may have been updated since.
    message: (history, message) => (message.sessionId === sessionId ? { ...history, items: combine([message], history.items) } : history),
    'message-update': (history, message) => change(history, message.id, message),
    'buttons-spent': (history, { id }) => change(history, id, { buttons: [] }),
  });
