// Checks the README and docs/ against the repository: their links, the source paths that they name, and their examples.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';
import { marked } from 'marked';
import { expect, test } from 'vitest';
import { agentSchema } from '../../core/agent.ts';
import { OWNER_RULES } from '../../core/scope.ts';
import { validateWritten } from '../../core/validate.ts';
import { configSchema } from '../../features/settings/schemas.ts';
import { parseYaml } from '../../features/settings/yaml.ts';
import { listCustomCommands } from '../../features/workspace/custom-commands.ts';
import { listSkills } from '../../features/workspace/skills.ts';
import { openWorkspace } from '../../features/workspace/workspace.ts';
import { readMigrations } from '../../store/migrate.ts';
import { packagePath } from '../../store/package.ts';
import { folderWith } from '../support/folder.ts';

const docs = readdirSync(packagePath('docs')).filter((name) => name.endsWith('.md'));
const PAGES = ['README.md', ...docs.map((name) => `docs/${name}`)];
const blocks = new Map(PAGES.map((page) => [page, marked.lexer(readFileSync(packagePath(page), 'utf8'))]));
const exists = (path) => existsSync(packagePath(path));

function tokensOf(page, ...types) {
  const found = [];
  marked.walkTokens(blocks.get(page) ?? [], (token) => void (types.includes(token.type) && found.push(token)));
  return found;
}

/** The anchors that GitHub gives to a page's headings. */
const anchorsOf = (page) =>
  tokensOf(page, 'heading').map(({ text }) =>
    text
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, '')
      .replaceAll(' ', '-'),
  );

const links = PAGES.flatMap((page) =>
  tokensOf(page, 'link', 'image')
    .filter(({ href }) => !/^[a-z]+:/.test(href))
    .map(({ href }) => {
      const [file, anchor] = href.split('#');
      return { page, href, anchor, target: file ? posix.join(posix.dirname(page), file) : page };
    }),
);

test('every relative link and image leads to a file, and every anchor to a heading', () => {
  const broken = links.filter(({ target, anchor }) => !exists(target) || (anchor && !anchorsOf(target).includes(anchor)));
  expect(links).not.toEqual([]);
  expect(broken.map(({ page, href }) => `${page}: ${href}`)).toEqual([]);
});

test('the README links to every page', () => {
  const linked = links.filter(({ page }) => page === 'README.md').map(({ target }) => target);
  expect(PAGES.slice(1).filter((page) => !linked.includes(page))).toEqual([]);
});

// Kira's home has a scripts/ too, so only a .js file there counts as the repository's.
const SOURCE_FOLDER = /^(\.ci|\.github|activities|api|bin|channels|cli|core|docs|features|helm|store|test|web|worker|workflows)\//;
const isSourcePath = (word) => /^[\w./-]+$/.test(word) && (SOURCE_FOLDER.test(word) || /^\w.*\/.*\.(ts|js|svelte|sql)$/.test(word));

test('every source path in backticks exists', () => {
  const paths = PAGES.flatMap((page) =>
    tokensOf(page, 'codespan').flatMap(({ text }) =>
      text
        .split(/[\s:#]/)
        .filter(isSourcePath)
        .map((path) => ({ page, path })),
    ),
  );
  expect(paths).not.toEqual([]);
  expect(paths.filter(({ path }) => !exists(path)).map(({ page, path }) => `${page}: ${path}`)).toEqual([]);
});

/** A YAML example is a config.yaml, unless a comment on its first line names an agent.yaml or the chart's values.yaml. */
function settingsExamples(file) {
  return PAGES.flatMap((page) =>
    tokensOf(page, 'code')
      .filter(({ lang, text }) => /^ya?ml$/.test(lang) && (text.match(/^#.*\b((?:agent|values)\.yaml)/)?.[1] ?? 'config.yaml') === file)
      .map(({ text }) => ({ page, text })),
  );
}

test.each([
  ['config.yaml', configSchema],
  ['agent.yaml', agentSchema],
])('every example of %s is valid', (file, schema) => {
  const examples = settingsExamples(file);
  expect(examples).not.toEqual([]);
  for (const { page, text } of examples)
    expect.soft(() => validateWritten(schema, parseYaml(file, Buffer.from(text)), file), `${page}:\n${text}\n`).not.toThrow();
});

/** The Markdown examples whose introducing paragraph names a path that fits the pattern, with what their headers say. */
function fileExamples(pattern) {
  const examples = PAGES.flatMap((page) => {
    const tokens = blocks.get(page).filter(({ type }) => type !== 'space');
    return tokens.flatMap(({ lang, text }, index) => {
      const path = lang === 'markdown' && tokens[index - 1]?.raw.match(pattern)?.[1];
      if (!path) return [];
      // Kira's readers forgive a damaged header, so its shape is checked here.
      const [, header, body] = text.match(/^---\n((?:[\w-]+: .+\n)+)---\n+(.+)$/s) ?? [];
      expect(header, `${page}: the example of ${path} needs a header of "key: value" lines between two "---"`).toMatch(/^\w/);
      return [{ path, text, body, fields: parseYaml(path, Buffer.from(header)) }];
    });
  });
  expect(examples).not.toEqual([]);
  return examples;
}

test('every example skill is read with the name and the description that it shows', async () => {
  for (const { path, text, fields } of fileExamples(/`(skills\/[\w/-]+\/SKILL\.md)`/))
    expect(await listSkills(folderWith({ [path]: text }))).toEqual([
      { name: fields.name, description: fields.description, path, isListed: true },
    ]);
});

test('every example custom command is read with the description and the template that it shows', async () => {
  for (const { path, text, fields, body } of fileExamples(/`(\.agents\/commands\/[\w-]+\.md)`/))
    expect(await listCustomCommands(openWorkspace(folderWith({ [path]: text }), OWNER_RULES))).toEqual([
      { name: posix.basename(path, '.md'), description: fields.description, template: body },
    ]);
});

test('every table, and everything that Kira makes in state/, has one rule of retention', async () => {
  const [{ rows }] = tokensOf('docs/retention.md', 'table');
  const ruled = rows.flatMap(([, where]) => where.text.match(/(?<=`)[\w./-]+(?=`)/g)).map((name) => name.replace(/\/$/, ''));
  const sources = ['activities', 'api', 'cli', 'features', 'store', 'worker']
    .flatMap((folder) => readdirSync(packagePath(folder), { recursive: true }).map((name) => `${folder}/${name}`))
    .filter((path) => path.endsWith('.ts'))
    .map((path) => readFileSync(packagePath(path), 'utf8'))
    .join('');
  const tables = [...(await readMigrations()).flatMap(({ tables }) => tables), ...sources.match(/(?<=create table if not exists )\w+/g)];
  const inState = [...sources.matchAll(/join\((?:\w+\.)*state, '([\w.-]+)/g)].map(([, name]) => `state/${name}`);
  expect(ruled.filter((name) => /^\w+$/.test(name)).sort()).toEqual([...tables, 'workspace'].sort());
  expect(inState).toContain('state/backups');
  expect(inState.filter((path) => !ruled.includes(path))).toEqual([]);
});
