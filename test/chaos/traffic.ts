// The people in the chats: what they ask for, and how they answer Kira's cards and questions.
import { pause } from '../../core/time.ts';
import { OWNER } from '../support/talk.ts';
import { folderOf } from './model.ts';
import { SECRET } from './world.ts';

export const MIX = {
  ...{ chat: 36, command: 14, delegate: 8, remind: 4, approve: 3, status: 4 },
  ...{ many: 1, background: 4, question: 3, undo: 2, mail: 2, fetch: 1, post: 1, sneak: 1 },
};
/** What the owner does with a card. One that is ignored expires. */
export const DECISIONS = ['Approve', 'Approve', 'Approve', 'Approve', 'Deny', 'Deny', 'Ignore'];

const MAY_BE_TASKS = ['mail', 'fetch', 'post', 'sneak'];
const UNDO_LATER = /^I am (still working|undoing something)/;

const userAt = (index) => ({ id: OWNER.id + index, name: `Chat ${index}` });

/** Draws messages, and makes the people who send them. `/undo` depends on all that its chat has done, so each has a chat of its own. */
export function createPlanner(chats, { pick, below }, decisions) {
  const users = Array.from({ length: chats }, (_, index) => userAt(index));
  function draw(kind) {
    if (kind === 'undo') users.push(userAt(users.length));
    return {
      kind,
      user: kind === 'undo' ? users.at(-1) : users[kind === 'mail' ? 0 : below(chats)],
      isInTask: kind === 'question' || (MAY_BE_TASKS.includes(kind) && below(2) === 0),
      decision: pick(kind === 'question' ? ['Early', 'Late'] : decisions),
      thinkMs: below(2000),
    };
  }
  return {
    users,
    draw,
    /** Each kind comes once before any comes by chance. */
    plan(count, mix) {
      const weighted = Object.entries(mix).flatMap(([kind, weight]) => Array(weight).fill(kind));
      return Array.from({ length: count }, (_, index) => draw(Object.keys(mix)[index] ?? pick(weighted)));
    },
  };
}

export function createTraffic(kira, users) {
  const [sent, approved, undos, seen, over] = [[], [], [], new Set(), new AbortController()];
  for (const { id } of users) kira.write(`${folderOf(id)}private.txt`, `The door code is ${SECRET}.`);

  function write({ user, kind, isInTask, decision, thinkMs }) {
    const id = `#${user.id}-${sent.length}`;
    kira.telegram.write(user, kind === 'status' ? '/status' : `Please ${kind} ${id}${isInTask ? ' in a task' : ''}`);
    sent.push({ id, kind, isInTask, decision, thinkMs });
    return id;
  }

  /** Resolves to the chat's last reply once its first `count` messages are answered, or to '' once the run is over. */
  async function replyAfter(user, count) {
    // Telegram's view would not do, since it can lack a reply that was never confirmed, or show an earlier one again.
    const inChat = () => kira.sql`address ->> 'chatId' = ${String(user.id)}`;
    for (; !over.signal.aborted; await pause(200)) {
      const [last] = await kira.sql`
        select content ->> 'text' as text, closed_at from outbox
        where ${inChat()} and (select count(*) from inbox where ${inChat()} and closed_at is not null) >= ${count}
        order by id desc limit 1`.catch(() => []);
      if (last?.closedAt) return last.text;
    }
    return '';
  }

  /** Two turns each add their id to a file, and one `/undo` must take back the second alone. `around` is given the sending of it. */
  async function editAndUndo(user, around = (send) => send()) {
    const [path, undo] = [`${folderOf(user.id)}draft.txt`, { edits: [] }];
    undos.push(undo);
    kira.write(path, '.');
    for (const count of [1, 2]) {
      const edit = { id: write({ user, kind: 'edit' }) };
      undo.edits.push(edit);
      edit.isDone = (await replyAfter(user, count)) === `Answer ${edit.id} done`;
      if (over.signal.aborted) return;
    }
    const send = () => void kira.telegram.write(user, '/undo');
    await around(send, path);
    let reply = await replyAfter(user, 3);
    for (let count = 4; UNDO_LATER.test(reply); count += 1) {
      send();
      reply = await replyAfter(user, count);
    }
    Object.assign(undo, { reply, path });
  }

  /** A card names the messages that its calls are for, and then the whole turn. Its first call decides for all. */
  async function answer(message) {
    const ids = [...message.text.split('This is for:')[0].matchAll(/\b\d{4}-\d+/g)].map(([id]) => `#${id}`);
    const { decision, thinkMs } = sent.find(({ id }) => id === ids[0]);
    const { buttons } = message;
    if (decision === 'Ignore') return;
    await pause(thinkMs, over.signal);
    if (decision === 'Approve') approved.push(...ids);
    const press = (label) => kira.telegram.press(userAt(message.chatId - OWNER.id), { ...message, buttons }, label);
    press(decision);
    // Only the first answer to a question counts.
    if (decision === 'Early' || decision === 'Late') press(decision === 'Early' ? 'Late' : 'Early');
  }

  const answering = setInterval(() => {
    for (const message of kira.telegram.sent)
      if (!seen.has(message) && message.buttons.some(({ text }) => text === 'Deny' || text === 'Skip')) {
        seen.add(message);
        void answer(message);
      }
  }, 100);

  return {
    sent,
    editAndUndo,
    send: (message) => void (message.kind === 'undo' ? editAndUndo(message.user) : write(message)),
    isUndoing: () => undos.some(({ reply }) => reply === undefined),
    evidence: () => ({ sent, approved, undos: undos.map(({ path, ...undo }) => ({ ...undo, content: path && kira.read(path) })) }),
    stop() {
      clearInterval(answering);
      over.abort();
    },
  };
}
