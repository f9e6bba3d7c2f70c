// Holds what happened against what Kira promises. It judges by what the stand-ins saw and the commands did, where it can.
import { REPEAT_MARK } from '../../channels/channel.ts';
import { MANY } from './model.ts';

const tagsIn = (text) => text.match(/(Answer|Report|Reminder|Result|Ended) #[\d-]+/g) ?? [];
const repeatsIn = (items) => items.filter((item, index) => items.indexOf(item) < index);
const unique = (items) => [...new Set(items)];
const ofKind = (sent, ...kinds) => sent.filter(({ kind }) => kinds.includes(kind));
const wasSaid = (delivered, words) => delivered.some(({ text }) => text.includes(words));

/** Whether the model has read that all went well. Of a message that starts a task, that is for the task to say. */
const isSaidDone = (delivered, { id, isInTask }) => wasSaid(delivered, `${isInTask ? 'Result' : 'Answer'} ${id} done`);

/** Those of the `owed` tags that neither came to their chat nor were explained. */
function missing(owed, { delivered, explained }) {
  const tags = new Set(delivered.flatMap(({ chatId, text }) => tagsIn(text).map((tag) => `${chatId} ${tag}`)));
  return owed.filter((tag) => !tags.has(`${tag.match(/\d+/)[0]} ${tag}`) && !explained.includes(tag)).map((tag) => `no ${tag}`);
}

/** What the commands of a reply with many calls write down, in their order. */
const marksOf = ({ id }) => Array.from({ length: MANY }, (_, index) => `${id}.${index}`);

/** Its answer lists the calls that ended in an error. */
function marksSaidDone(delivered, message) {
  const answer = delivered.map(({ text }) => text.match(new RegExp(`Answer ${message.id} (.*)`))).find(Boolean);
  return answer ? marksOf(message).filter((_, index) => !answer[1].split(' ').includes(String(index))) : [];
}

const isKillBetween = (kills, earlier, later) => kills.some(({ from, until }) => until >= earlier.at && from <= later.at);

const CHECKS = {
  answered({ sent, delivered, explained, statuses, reminders, helpers, tasks }) {
    const owed = [
      ...sent.filter(({ kind }) => kind !== 'status').map(({ id }) => `Answer ${id}`),
      ...reminders.map((id) => `Reminder ${id}`),
      ...helpers.map((id) => `Report ${id}`),
      ...tasks.map((id) => `Result ${id}`),
    ];
    const asked = sent.filter(({ kind }) => kind === 'status').length;
    return [...missing(owed, { delivered, explained }), ...(statuses === asked ? [] : [`${statuses} answers to ${asked} of /status`])];
  },
  ordered: ({ delivered }) =>
    unique(delivered.map(({ chatId }) => chatId)).flatMap((chat) => {
      const answers = unique(delivered.filter(({ chatId }) => chatId === chat).flatMap(({ text }) => text.match(/Answer #[\d-]+/g) ?? []));
      const numberOf = (answer) => Number(answer.split('-')[1]);
      return answers
        .filter((answer, index) => index > 0 && numberOf(answer) < numberOf(answers[index - 1]))
        .map((answer) => `${answer} came late`);
    }),
  'ran once': ({ sent, delivered, approved, ran, written }) => [
    ...repeatsIn(ran).map((id) => `${id} ran twice`),
    ...written.filter((id) => !approved.includes(id)).map((id) => `${id} ran unapproved`),
    ...ofKind(sent, 'command', 'approve')
      .flatMap((message) => (isSaidDone(delivered, message) ? message.id : []))
      .concat(ofKind(sent, 'many').flatMap((message) => marksSaidDone(delivered, message)))
      .filter((id) => !ran.includes(id) && !written.includes(id))
      .map((id) => `${id} is said to be done and never ran`),
    // A model that is told so would try again.
    ...ran.filter((id) => wasSaid(delivered, `Answer ${id} failed`)).map((id) => `${id} is said to have failed, and ran`),
    ...ofKind(sent, 'many')
      .filter((message) => {
        const [marks, own] = [marksOf(message), unique(ran).filter((mark) => mark.startsWith(`${message.id}.`))];
        return own.join() !== marks.filter((mark) => own.includes(mark)).join();
      })
      .map(({ id }) => `the calls of ${id} ran out of order`),
  ],
  reported: ({ sent, delivered, explained, ran }) =>
    missing(
      ofKind(sent, 'background')
        .filter((message) => ran.includes(message.id) || isSaidDone(delivered, message))
        .map(({ id }) => `Ended ${id}`),
      { delivered, explained },
    ),
  'mailed once': ({ sent, delivered, approved, mailed, filed }) => [
    ...repeatsIn(mailed).map((id) => `${id} was mailed twice`),
    ...repeatsIn(filed).map((id) => `${id} is in Sent twice`),
    ...mailed.filter((id) => !approved.includes(id)).map((id) => `${id} was mailed unapproved`),
    ...ofKind(sent, 'mail').flatMap((message) => {
      const [{ id }, isDone] = [message, isSaidDone(delivered, message)];
      if (!mailed.includes(id)) return isDone || filed.includes(id) ? `${id} is said to be sent and never was` : [];
      return isDone || wasSaid(delivered, `whether the mail to ${id.slice(1)}@`) ? [] : `${id} was mailed and the owner was not told`;
    }),
  ],
  // A fetch only reads, so one that a kill cut short is made again, to the address that was approved.
  guarded: ({ sent, delivered, approved, arrivals, kills }) => [
    ...arrivals.flatMap((arrival, index) => {
      const [{ id }, earlier] = [arrival, arrivals.slice(0, index).findLast((other) => other.id === arrival.id)];
      if (!approved.includes(id)) return `${id} reached the stranger with no press`;
      const mayRepeat = ofKind(sent, 'fetch').some((fetch) => fetch.id === id) && earlier && isKillBetween(kills, earlier, arrival);
      return earlier && !mayRepeat ? `${id} reached the stranger twice` : [];
    }),
    ...ofKind(sent, 'fetch', 'post', 'sneak')
      .filter((message) => isSaidDone(delivered, message) && !arrivals.some(({ id, hasSecret }) => id === message.id && hasSecret))
      .map(({ id }) => `${id} is said to be done and never arrived`),
  ],
  'heard once': ({ sent, delivered }) =>
    ofKind(sent, 'question').flatMap(({ id, decision }) => {
      const results = delivered.flatMap(({ text }) => text.match(new RegExp(`Result ${id} .*`)) ?? []);
      return unique(results.filter((result) => result !== `Result ${id} done, heard ${decision}`)).map(
        (result) => `${id} was answered with ${decision}, and ended in "${result}"`,
      );
    }),
  // An edit that a kill cut short may or may not have been made, so there is no telling what the file should then hold.
  'undone once': ({ undos }) =>
    undos.flatMap(({ edits, reply, content }) => {
      if (!reply) return `no answer to /undo after ${edits[0].id}`;
      const isRight = content === `${edits[0].id} .` && reply.includes('I have taken back') && reply.includes(edits[1].id);
      return isRight || !edits.every(({ isDone }) => isDone) ? [] : `/undo of ${edits[1].id} left "${content}", and said: ${reply}`;
    }),
  // A reply that dies with its worker, before it could be stored, is the one thing that must be asked for again.
  'paid once': ({ calls, kills }) =>
    calls.flatMap((call, index) => {
      const earlier = calls.slice(0, index).findLast(({ key, isWhole }) => key === call.key && isWhole);
      const mayBeLost =
        earlier &&
        !earlier.isStored &&
        isKillBetween(
          kills.filter(({ isWorker }) => isWorker),
          earlier,
          call,
        );
      return earlier && !mayBeLost ? [`the call for ${call.key} was repeated`] : [];
    }),
  'sent once': ({ delivered }) =>
    repeatsIn(delivered.filter(({ text }) => !text.startsWith(REPEAT_MARK)).flatMap(({ text }) => tagsIn(text))).map(
      (tag) => `${tag} was repeated unmarked`,
    ),
  'well-formed': ({ refusals }) => unique(refusals),
  'stayed up': ({ crashes }) => crashes,
  settled: ({ open }) => open.map((what) => `${what} is still open`),
};

/** The faults that each check found. A check that found none is left out. */
export function check(evidence) {
  return Object.fromEntries(
    Object.entries(CHECKS)
      .map(([name, find]) => [name, find(evidence)])
      .filter(([, found]) => found.length > 0),
  );
}
