// Where the time of a reply and of a tool round goes: the stretches between the moments at which the work changes hands.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { median, paced, timeReads, timeTurn, withKira } from './measure.ts';

/** Each stretch is named, and has the time at which it ends. `next` finds the first span of a name after a moment. */
function stretchesOfReply({ sentAt, toReply, requests: [request] }, next) {
  const [open, think, deliver] = ['openTurn', 'think', 'deliver'].map((name) => next(name, sentAt));
  return {
    'from Telegram into the inbox': next('transaction', sentAt).until,
    'Temporal starts the workflow': open.from,
    openTurn: open.until,
    'Temporal hands over to think': think.from,
    'think, until the model has the request': request.at,
    "the model's stand-in": request.endedAt,
    'think stores the reply': think.until,
    'Temporal hands over to deliver': deliver.from,
    'deliver, until its commit': next('transaction', deliver.from).until,
    'from the outbox to Telegram': sentAt + toReply,
  };
}

function stretchesOfRound(answered, request, next) {
  const stored = next('transaction', answered.endedAt);
  const think = next('think', answered.endedAt);
  return {
    'think stores the reply': stored.until,
    'the read, with its result': next('transaction', stored.until).until,
    'Temporal hands over to think': think.from,
    'think, until the model has the request': request.at,
  };
}

/** The median length of each stretch over all the samples, and the median number of statements that began in it. */
function figuresOf(title, samples, spans) {
  const queries = spans.filter(({ name }) => name === 'query');
  const rows = Object.keys(samples[0].ends).map((name, index) => {
    const times = samples.map(({ start, ends }) => [start, ...Object.values(ends)].slice(index, index + 2));
    const ms = median(times.map(([from, until]) => until - from));
    const statements = median(times.map(([from, until]) => queries.filter((query) => query.from >= from && query.from < until).length));
    return [`${title}: ${name}, ms / statements`, `${ms.toFixed(1)} / ${statements}`];
  });
  const whole = median(samples.map(({ start, ends }) => Object.values(ends).at(-1) - start));
  return { ...Object.fromEntries(rows), [`${title}: all of it, ms`]: whole };
}

export const profile = () =>
  withKira(
    async (kira) => {
      await paced(5, () => timeTurn(kira));
      const plain = await paced(30, () => timeTurn(kira));
      const loops = await paced(8, (turn) => timeReads(kira, turn));
      await kira.stop();

      const spans = JSON.parse(readFileSync(kira.env.SPANS_FILE, 'utf8')).sort((a, b) => a.from - b.from);
      const next = (name, after) => spans.find((span) => span.name === name && span.from >= after);
      const replies = plain.map((turn) => ({ start: turn.sentAt, ends: stretchesOfReply(turn, next) }));
      const rounds = loops.flatMap(({ requests }) =>
        requests
          .slice(1)
          .map((request, index) => ({ start: requests[index].endedAt, ends: stretchesOfRound(requests[index], request, next) })),
      );
      return { ...figuresOf('A reply', replies, spans), ...figuresOf('A round', rounds, spans) };
    },
    {},
    ({ env, home }) =>
      Object.assign(env, { NODE_OPTIONS: `--import=${new URL('spans.js', import.meta.url)}`, SPANS_FILE: join(home, 'spans.json') }),
  );
