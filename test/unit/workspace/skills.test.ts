import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { OWNER_RULES } from '../../../core/scope.ts';
import { expandCommand, listCustomCommands } from '../../../features/workspace/custom-commands.ts';
import { listSkills } from '../../../features/workspace/skills.ts';
import { openWorkspace } from '../../../features/workspace/workspace.ts';
import { folderWith } from '../../support/folder.ts';

const skill = (header) => `---\n${header}\n---\n# Title\nThe body.\n`;
const TIDY = 'name: tides\ndescription: Reads tide tables';

test.each([
  ['no metadata', skill(TIDY)],
  ['one-line JSON', skill(`${TIDY}\nmetadata: {"clawdbot":{"emoji":"🌊"}}`)],
  ['nested YAML', skill(`${TIDY}\nmetadata:\n  openclaw:\n    description: other`)],
  ['multi-line JSON with trailing commas', skill(`metadata:\n  {\n    "openclaw": { "os": ["linux",], },\n  }\n${TIDY}`)],
  ['a brace never closed', skill(`metadata: {"clawdbot":{"emoji":"x"}\n${TIDY}`)],
  ['an unquoted colon', skill(`${TIDY}: high and low`), 'Reads tide tables: high and low'],
  ['an unquoted hash', skill(`${TIDY} to #harbour`), 'Reads tide tables to #harbour'],
  ['a block scalar', skill('name: tides\ndescription: |\n  Reads tide\n  tables')],
  ['a block scalar in invalid YAML', skill('description: >-\n  Reads tide\n  tables\nauthor: @a: b')],
  ['no description', skill('name: tides'), 'The body.'],
  ['no header', '# Tides\n\nReads tide tables'],
  ['a header never closed', `---\n${TIDY}\n\n# Title`],
  ['CRLF and a byte order mark', `\ufeff${skill(TIDY).replaceAll('\n', '\r\n')}`],
  ['colour codes', `\x1b[2m${skill('name: tides\n\x1b[1;32mdescription: Reads tide tables\x1b[0m')}`],
  ['a stray NUL', skill(`${TIDY}\0`)],
  ['UTF-16', Buffer.from(`\ufeff${skill(TIDY)}`, 'utf16le')],
])('a skill with %s is read', async (_form, content, description = 'Reads tide tables') => {
  expect(await listSkills(folderWith({ 'skills/tides/SKILL.md': content }))).toMatchObject([
    { name: 'tides', description, isListed: true },
  ]);
});

test('skills are found in nested folders and in any case, and the first of a name wins', async () => {
  const root = folderWith({
    'skills/sea/tides/skill.md': skill(TIDY),
    '.agents/skills/tides/SKILL.md': skill('description: Shadowed'),
    '.agents/skills/quiet/SKILL.md': skill('description: Quiet\ndisable-model-invocation: True'),
  });
  expect(await listSkills(root)).toMatchObject([{ path: 'skills/sea/tides/skill.md' }, { name: 'quiet', isListed: false }]);
});

test('listings that overlap read each skill once', async () => {
  const root = folderWith({ 'skills/tides/SKILL.md': skill(TIDY) });
  const [[first], [second]] = await Promise.all([listSkills(root), listSkills(root)]);
  expect(second).toBe(first);
});

test('an unreadable skill is reported by name, and harms no other', async () => {
  const root = folderWith({
    'MEMORY.md': 'Private',
    'skills/binary/SKILL.md': Buffer.from([1, 0, 0, 0, 2, 3, 4, 5]),
    'skills/empty/SKILL.md': '',
    'skills/leak/other.txt': '',
    'skills/tides/SKILL.md': skill(TIDY),
  });
  symlinkSync('../../MEMORY.md', join(root, 'skills/leak/SKILL.md'));
  symlinkSync('.', join(root, 'skills/loop'));
  symlinkSync(folderWith({ 'SKILL.md': skill(TIDY) }), join(root, 'skills/outside'));
  const broken = ['binary', 'empty', 'leak', 'outside'].map((name) => ({
    description: '',
    problem: expect.stringContaining(`skill ${name}`),
  }));
  expect(await listSkills(root)).toMatchObject([...broken, { name: 'tides', isListed: true }]);
});

test('a custom command takes its arguments whole or one by one, and a built-in command wins', async () => {
  const files = { 'plan-trip': 'To $1 with $2$3 for $100: $ARGUMENTS', plain: '---\ndescription: Plain\n---\nDo it', stop: 'Never' };
  const root = folderWith(Object.fromEntries(Object.entries(files).map(([name, text]) => [`.agents/commands/${name}.md`, text])));
  const workspace = openWorkspace(root, OWNER_RULES);
  expect(await expandCommand(workspace, '/plan_trip "New York" $1')).toBe('To New York with $1 for $100: "New York" $1');
  expect(await expandCommand(workspace, '/plain now')).toBe('Do it\n\nnow');
  expect(await expandCommand(workspace, '/unknown x')).toBe('/unknown x');
  expect((await listCustomCommands(workspace)).map(({ name }) => name)).toEqual(['plain', 'plan-trip']);
});
