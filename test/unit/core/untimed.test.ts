import { once } from 'node:events';
import { createServer } from 'node:http';
import { Agent, getGlobalDispatcher, setGlobalDispatcher } from 'undici';
import { expect, onTestFinished, test } from 'vitest';
import { UNTIMED } from '../../../core/untimed.ts';

test("an untimed fetch goes through the global dispatcher, where a proxy would be, with that one's time limits off", async () => {
  const [usual, seen] = [getGlobalDispatcher(), []];
  const server = createServer((_request, response) => response.end('Here')).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const agent = new Agent().compose((dispatch) => (options, handler) => seen.push(options) && dispatch(options, handler));
  setGlobalDispatcher(agent);
  onTestFinished(async () => {
    setGlobalDispatcher(usual);
    await agent.destroy();
    server.close();
  });

  expect(await (await fetch(`http://127.0.0.1:${server.address().port}`, UNTIMED)).text()).toBe('Here');
  expect(seen).toMatchObject([{ headersTimeout: 0, bodyTimeout: 0 }]);
});
