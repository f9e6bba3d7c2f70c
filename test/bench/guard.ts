// What the guard adds to a tool call: the same calls with the guard off and on, in turn, on one Kira.
import { call } from '../support/stand-ins/anthropic/replies.ts';
import { listen } from '../support/stand-ins/http.ts';
import { median, roundsOf, withKira } from './measure.ts';

const [TURNS, ROUNDS] = [12, 10];

export const guard = () =>
  withKira(async (kira) => {
    const links = (count) => Array.from({ length: count }, () => `<a href="https://example.com/${crypto.randomUUID()}">Link</a>`).join(' ');
    const site = await listen((_request, response) => response.writeHead(200, { 'content-type': 'text/html' }).end(`<p>${links(50)}</p>`));
    kira.write('notes.txt', 'Notes\n'.repeat(100));
    const calls = {
      read_file: (id) => ({ path: 'notes.txt', offset: id }),
      write_file: (id) => ({ path: `notes/${id}.txt`, content: 'Notes' }),
      web_fetch: (id) => ({ url: `${site.url}/${id}` }),
      exec: (id) => ({ command: `echo ${id}` }),
    };
    const figures = {};
    for (const [name, inputOf] of Object.entries(calls)) {
      const times = { off: [], ask: [] };
      for (let turn = 0; turn < 2 * TURNS; turn += 1) {
        const mode = turn % 2 ? 'ask' : 'off';
        kira.configure({ guard: { mode }, web: { allow_hosts: ['127.0.0.1'] } });
        await kira.ask('/new');
        await kira.idle();
        kira.model.reset();
        kira.model.script(...Array.from({ length: ROUNDS }, (_, round) => call(name, inputOf(turn * ROUNDS + round))));
        const { toolCalls } = await kira.ask(`Work with ${site.url}`);
        if (toolCalls.filter(({ status }) => status === 'completed').length < ROUNDS) throw new Error(`A call of ${name} failed.`);
        times[mode].push(...roundsOf({ requests: kira.model.turns }));
      }
      figures[`A round of ${name}, median with the guard off / set to ask, ms`] = `${median(times.off)} / ${median(times.ask)}`;
    }
    await site.close();
    return figures;
  });
