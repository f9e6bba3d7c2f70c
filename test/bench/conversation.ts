// What Kira adds to a conversation, with a model and a Telegram that answer at once.
import { pause } from '../../core/time.ts';
import { GUESTS, memoryByPart, paced, roundsOf, spread, timeReads, timeTurn, waitFor, withKira } from './measure.ts';

const inputOf = ({ usage }) => usage.input_tokens + usage.cache_read_input_tokens + usage.cache_creation_input_tokens;
const sum = (values) => values.reduce((total, value) => total + value, 0);
const secondsSince = (from) => ((Date.now() - from) / 1000).toFixed(1);

async function restart(kira) {
  await kira.stop();
  kira.telegram.clear();
  const from = Date.now();
  await kira.start();
  await waitFor(() => kira.telegram.callsOf('getUpdates')[0], 20);
  return secondsSince(from);
}

async function crash(kira) {
  const hold = kira.model.gate();
  kira.model.script({ hold, text: 'Lost.' }, 'After the crash.');
  kira.owner.say('Crash');
  await hold.reached;
  await kira.kill();
  const from = Date.now();
  await kira.start();
  await kira.owner.sees('After the crash.');
  return secondsSince(from);
}

export const conversation = () =>
  withKira(async (kira) => {
    const [first] = await paced(5, () => timeTurn(kira));
    const restartS = await restart(kira);
    await paced(5, () => timeTurn(kira));
    await pause(10_000);
    const memory = memoryByPart(kira);
    const plain = await paced(30, () => timeTurn(kira));
    const loops = await paced(8, (turn) => timeReads(kira, turn));
    const requests = [...plain, ...loops].flatMap((turn) => turn.requests);

    kira.model.turn = () => pause(2000).then(() => 'Slowly.');
    const burstFrom = Date.now();
    await Promise.all(GUESTS.map((guest) => timeTurn(kira, guest)));
    const burstS = secondsSince(burstFrom);
    kira.model.reset();
    return {
      'Message to model request, ms': spread(plain.map(({ toModel }) => toModel)),
      'Message to reply, ms': spread(plain.map(({ toReply }) => toReply)),
      "One tool round, from the model's reply to its next request, ms": spread(loops.flatMap(roundsOf)),
      '100 chats at once, the model taking 2 s, s': burstS,
      'Restart to polling, s': restartS,
      'kill -9 of everything to the reply, s': await crash(kira),
      'Idle memory, MB': `${sum(memory)} (Node, Postgres, Temporal: ${memory.join(', ')})`,
      'Prompt of a new chat, tokens': inputOf(first.requests[0]),
      'Input read from the cache, %': (
        (100 * sum(requests.map(({ usage }) => usage.cache_read_input_tokens))) /
        sum(requests.map(inputOf))
      ).toFixed(1),
    };
  });
