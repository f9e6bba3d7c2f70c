// config.yaml, agent.yaml and .env as people really save them, and what is said when they are wrong.
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { readEnvironment } from '../../../features/settings/environment.ts';
import { openHome } from '../../../features/settings/home.ts';
import { openSettings } from '../../../features/settings/settings.ts';
import { editedYaml, parseYaml } from '../../../features/settings/yaml.ts';
import { folderWith } from '../../support/folder.ts';
import { silentLog } from '../../support/postgres.ts';

const settingsOf = async (files) => openSettings(await openHome(folderWith(files)), silentLog);
const envOf = async (content, inherited = {}) => readEnvironment(await openHome(folderWith({ '.env': content })), inherited).env;

const SAVED = Object.entries({
  'with a byte order mark': (text) => `\ufeff${text}`,
  'as UTF-16': (text) => Buffer.from(`\ufeff${text}`, 'utf16le'),
  'as big-endian UTF-16': (text) => Buffer.from(`\ufeff${text}`, 'utf16le').swap16(),
  'as UTF-16 with no mark': (text) => Buffer.from(text, 'utf16le'),
  'as Windows-1252': (text) => Buffer.from(text, 'latin1'),
  'with CRLF': (text) => text.replaceAll('\n', '\r\n'),
  'with trailing spaces': (text) => text.replaceAll('\n', ' \t\n'),
  'with no-break spaces': (text) => text.replaceAll(' ', '\u00a0'),
  'with curly quotes': (text) => text.replace(/"(.*?)"/g, '“$1”'),
  'with tabs': (text) => text.replaceAll('  ', '\t'),
});

describe('YAML', () => {
  test.each(SAVED)('a file saved %s reads the same as a clean one', async (_name, save) => {
    const settings = await settingsOf({
      'config.yaml': save('timezone: "Europe/Lisbon"\nretry:\n  waits: [3s, 1m]\n'),
      'agents/main/agent.yaml': save('name: Zoë\nmax_steps: 7\n'),
    });
    expect(settings.config()).toMatchObject({ timezone: 'Europe/Lisbon', retry: { waits: [3000, 60_000] } });
    expect(settings.agent('main')).toMatchObject({ name: 'Zoë', max_steps: 7 });
  });

  test.each(['', '# Only a comment\n', 'exec:\nretry:\n  waits:\n'])('a file with nothing set gives the defaults: %j', async (text) => {
    expect((await settingsOf({ 'config.yaml': text })).config()).toEqual((await settingsOf({})).config());
  });

  test.each([
    ['config.yaml', 'timzone: UTC', /timzone is not a known key.*the keys here are timezone/],
    ['config.yaml', 'exec: { approval: sometimes }', /exec\.approval is "sometimes": use one of: auto, always, never/],
    ['config.yaml', 'retry: { outage_for: 10 }', /retry\.outage_for is 10: write a duration with its unit/],
    ['config.yaml', 'retention: { traces: 1y }', /retention\.traces is "1y": .*from seconds to days/],
    ['config.yaml', 'context: { idle_after: 0s }', /context\.idle_after is "0s": use a duration above zero/],
    ['config.yaml', 'web: { allow_hosts: nas.local }', /web\.allow_hosts.*use a list/],
    ['config.yaml', 'timezone: UTC\ntimezone: UTC', /unique at line 2/],
    ['config.yaml', 'exec:\n  approval: auto\n x: 1', /line 3.*Check the indentation/],
    ['config.yaml', '- a list', /the top level: use a set of keys/],
    ['agents/main/agent.yaml', 'routes: [claude-sonnet-5-6]', /routes\[0\].*write vendor:model/],
    ['agents/My Agent/agent.yaml', 'name: x', /rename the folder/],
  ])('a fault in %s is named with its file, key and remedy: %j', async (file, text, message) => {
    await expect(settingsOf({ [file]: text })).rejects.toThrow(new RegExp(`${file}: .*${message.source}`));
  });
});

describe('.env', () => {
  const CLEAN = 'ANTHROPIC_API_KEY="sk-made-up"\nexport KIRA_PORT = 4000\n  TELEGRAM_ALLOWED_USERS=1, 2 # two of us\nKIRA_TOKEN=\n';

  test.each(SAVED)('a file saved %s reads the same as a clean one', async (_name, save) => {
    const env = await envOf(save(CLEAN));
    expect(env).toMatchObject({ ANTHROPIC_API_KEY: 'sk-made-up', KIRA_PORT: 4000, TELEGRAM_ALLOWED_USERS: ['1', '2'] });
    expect(env.KIRA_TOKEN).toBeUndefined();
  });

  test("the process's own variable wins, unless it is empty", async () => {
    expect(await envOf(CLEAN, { KIRA_PORT: ' "5000" ', ANTHROPIC_API_KEY: '' })).toMatchObject({
      KIRA_PORT: 5000,
      ANTHROPIC_API_KEY: 'sk-made-up',
    });
  });

  test.each([
    ['TELEGRAM_ALLOWED_USERS=@hidden', /TELEGRAM_ALLOWED_USERS: list numeric user ids/],
    ['TELEGRAM_BOT_TOKEN=hidden', /TELEGRAM_BOT_TOKEN: paste the token from @BotFather/],
    ['ANTHROPIC_BASE_URL=hidden:8080', /ANTHROPIC_BASE_URL: use a full address/],
    ['KIRA_TOKEN=hidden', /KIRA_TOKEN: use at least 12/],
    ['\nANTHROPIC_API_KEY hidden', /line 2 cannot be read.*ANTHROPIC_API_KEY=value/],
  ])('a fault is named with its file, key and remedy, and without its value: %j', async (text, message) => {
    const error = await envOf(text).catch((thrown) => thrown);
    expect(error.message).toMatch(new RegExp(`\\.env: ${message.source}`));
    expect(error.message).not.toContain('hidden');
  });
});

test('an edit is announced once, even if a read saw it first, and so is the removal of an agent', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'performance'] });
  onTestFinished(() => void vi.useRealTimers());
  const root = folderWith({ 'agents/helper/agent.yaml': 'name: Helper' });
  const settings = openSettings(await openHome(root), silentLog);
  const listener = vi.fn();
  const unsubscribe = settings.onChange(listener);
  const announcedAfter = (edit) => {
    edit();
    vi.advanceTimersByTime(3000);
    return listener.mock.calls.length;
  };
  const setZone = (zone) => writeFileSync(join(root, 'config.yaml'), `timezone: ${zone}`);

  expect(announcedAfter(() => undefined)).toBe(0);
  setZone('Asia/Tokyo');
  expect(announcedAfter(() => expect(settings.config().timezone).toBe('Asia/Tokyo'))).toBe(1);
  expect(announcedAfter(() => setZone('Europe/Lisbon'))).toBe(2);
  expect(announcedAfter(() => rmSync(join(root, 'agents/helper'), { recursive: true }))).toBe(3);
  vi.advanceTimersByTime(600_000);
  setZone('Asia/Seoul');
  expect(announcedAfter(() => vi.advanceTimersByTime(1000))).toBe(4);
  unsubscribe();
  expect(announcedAfter(() => setZone('UTC'))).toBe(4);
});

test('removing a key takes the sections that it empties along, and keeps the comments around it', () => {
  const edit = (text, key, value) => editedYaml('config.yaml', Buffer.from(text), [{ key: key.split('.'), value }]);
  expect(edit('# Mine\nbudget:\n  daily_usd: 2\n# Where\ntimezone: UTC\n', 'budget.daily_usd', null)).toBe(
    '# Mine\n# Where\ntimezone: UTC\n',
  );
  expect(edit(edit('name: Cook\n', 'name', null), 'effort', 'low')).toBe('effort: low\n');
  expect(edit('timezone: UTC\n', 'budget.daily_usd', null)).toBe('timezone: UTC\n');
});

test.each([
  ['guard:\n  allow_hosts:\n    - a.com # one\n    # two\n    - b.com\n', 'guard.allow_hosts', ['a.com', 'b.com', 'c.com']],
  ['budget: # one\n  # two\ntimezone: UTC\n', 'budget.daily_usd', 5],
  ['budget:\n  # one\n  daily_usd: 2 # two\n', 'budget.daily_usd', null],
  ['# one\n\n# two\n', 'budget.daily_usd', 5],
])('an edit of %j keeps its comments', (text, key, value) => {
  const edited = editedYaml('config.yaml', Buffer.from(text), [{ key: key.split('.'), value }]);
  expect(edited).toMatch(/# one.*# two/s);
  expect(key.split('.').reduce((node, name) => node?.[name], parseYaml('config.yaml', Buffer.from(edited))) ?? null).toEqual(value);
});
