// What a conversation would take if Kira did nothing but run its workflows and call the model: no Postgres, no files and no Telegram.
import Anthropic from '@anthropic-ai/sdk';
import { builtInSpecs } from '../../activities/tools/registry.ts';
import { createWaker } from '../../worker/waker.ts';
import { silentLog } from '../support/postgres.ts';
import { call } from '../support/stand-ins/anthropic/replies.ts';
import { API_KEY, startAnthropic } from '../support/stand-ins/anthropic/server.ts';
import { delivered, startWorkflows, turn } from '../support/workflows.ts';
import { paced, roundsOf, spread } from './measure.ts';

export async function floor() {
  const model = await startAnthropic();
  const sdk = new Anthropic({ apiKey: API_KEY, authToken: null, baseURL: model.url });
  const body = { model: 'claude-sonnet-5-6', max_tokens: 1000, tools: builtInSpecs(), messages: [{ role: 'user', content: 'Hello' }] };
  let delivery: (at: number) => void;
  const activities = {
    openTurn: async () => turn(),
    async think() {
      const { stop_reason } = await sdk.messages.stream(body).finalMessage();
      return stop_reason === 'tool_use' ? { next: 'act', batches: [], read: ['read_file'] } : { next: 'deliver' };
    },
    async deliver() {
      delivery(Date.now());
      return delivered();
    },
  };
  const { client, native, stop } = await startWorkflows({ activities });
  const waker = createWaker(client, silentLog, native);

  async function timeTurn(...script) {
    model.script(...script);
    const from = Date.now();
    const at = await new Promise((resolve) => {
      delivery = resolve;
      void waker.ensure('session:main');
    });
    const requests = model.turns.filter((request) => request.at >= from);
    return { toModel: requests[0].at - from, toReply: at - from, requests };
  }

  try {
    await paced(5, () => timeTurn());
    const plain = await paced(30, () => timeTurn());
    const loops = await paced(8, () => timeTurn(...Array(5).fill(call('read_file', { path: 'file.txt' }))));
    return {
      "Temporal and the model's client alone: to the model request, ms": spread(plain.map(({ toModel }) => toModel)),
      "Temporal and the model's client alone: to the start of deliver, ms": spread(plain.map(({ toReply }) => toReply)),
      "Temporal and the model's client alone: one tool round, ms": spread(loops.flatMap(roundsOf)),
    };
  } finally {
    await stop();
    await model.close();
  }
}
