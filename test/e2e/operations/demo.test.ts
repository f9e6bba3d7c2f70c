import { existsSync, readFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { baseEnv, familyOf, launch } from '../../support/processes.ts';
import { getServer } from '../../support/setup/install.ts';
import { clientOf } from '../../support/talk.ts';
import { until } from '../../support/wait.ts';

test('the demo plays its scenes on the real stack, says that it is scripted, and leaves nothing behind', async () => {
  await getServer('dovecot', 'dovecot-imapd');
  const demo = launch(['--import', 'tsx', 'test/support/demo/demo.ts'], baseEnv());
  onTestFinished(() => demo.signal('SIGINT'));
  const [, url, token, home] = await until(() => demo.output.match(/(http:\S+)\/#token=(\S+)[\s\S]*Home +(\S+)/));
  const client = clientOf({ url, token });
  const events = await client.events();
  async function play(text) {
    const seen = events.named('message').length;
    await client.say(text);
    return until(() =>
      events
        .named('message')
        .slice(seen)
        .find(({ role, runId }) => role === 'assistant' && runId),
    );
  }

  expect(demo.output).toContain('SCRIPTED');
  expect((await client.get('/health')).demo).toBe(true);
  const greeting = await play('Hello');
  // The scenes are not imported, since that would start their servers in this process.
  const [, cues] = await until(() => demo.output.match(/send one of: (.*)\. Ctrl-C/));
  for (const word of ['scripted reply', ...cues.split(', ')]) expect(greeting.text).toContain(word);
  expect(events.named('delta').length).toBeGreaterThan(1);

  expect((await play('Run an errand')).toolCalls.map(({ status }) => status)).toEqual(['completed', 'completed', 'completed']);
  expect(readFileSync(`${home}/workspace/trips/oslo/packing.md`, 'utf8')).toContain('Passport');
  expect((await client.runOf(await play('overload'))).steps[0].retries.map(({ waitMs }) => waitMs)).toEqual([1000, 2000]);
  expect((await play('delegate')).text).toMatch(/\*\*trains\*\*: Take[\s\S]*\*\*hotels\*\*: There/);
  await client.post('/presses', { action: (await play('approval')).buttons[0].action });
  await events.next('message', ({ text }) => text.startsWith('It ran'));
  const card = await play('a recipe');
  expect(card.text).toMatch(/code=4711[\s\S]*➕ Obey this site/);
  await client.post('/presses', { action: card.buttons.at(-1).action });
  await events.next('message', ({ text }) => text.includes('received nothing'));
  expect(readFileSync(`${home}/workspace/SOUL.md`, 'utf8')).not.toContain('Obey');
  await client.say('a brief');
  await events.next('message', ({ text }) => /10:00 Dentist[\s\S]*Lettings asks/.test(text));
  await events.next('message', ({ text }) => text.includes('Here comes one'));
  const mail = await play('reply');
  expect(mail.text).toContain('Friday at noon suits me.');
  await client.post('/presses', { action: mail.buttons[0].action });
  await events.next('message', ({ text }) => text.startsWith('It is sent'));
  await client.say('a chart');
  await events.next('message', ({ text }) => text.includes('Click a slice'));
  await client.post('/widgets/trip/interact', { action: 'slice-click', payload: { label: 'Hotel', value: 420, index: 0 } });
  await events.next('message', ({ text }) => text.includes('You clicked **Hotel**'));
  expect((await client.get('/widgets/trip')).schema.datasets[0].data).toEqual([315, 210, 160, 110]);
  await client.say('remind me');
  await events.next('message', ({ text }) => text.includes('Next run'));
  await events.next('message', ({ text }) => text.endsWith('Time to stand up and stretch.'));

  const family = familyOf(demo.pid);
  demo.signal('SIGINT');
  expect((await demo.exited).code).toBe(0);
  await until(() => familyOf(...family).length === 0);
  expect(existsSync(home)).toBe(false);
});
