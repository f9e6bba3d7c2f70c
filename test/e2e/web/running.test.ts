// The views for running Kira: Jobs, Agents and skills, and Usage. Also the navigation on a phone.
import { once } from 'node:events';
import { expect, test } from 'vitest';
import { noonZone } from '../../support/auxiliary-calls.ts';
import { button, expectSound, FAILED_REQUEST, link, useDashboard } from '../../support/dashboard.ts';
import { useKira } from '../../support/use-kira.ts';
import { until } from '../../support/wait.ts';

const kira = useKira({ config: { timezone: noonZone() } });
const open = useDashboard(kira);
const region = (page, name) => page.getByRole('region', { name, exact: true });

test('usage appears as it is spent, by day, model, agent and purpose, against a budget that follows the settings', async () => {
  const page = await open('/usage');
  await page.getByText('Nothing used in this period').waitFor();
  await kira.sql`
    insert into usage (id, session_id, agent, purpose, route, input, cache_read, cache_write, output, searches, cost_usd, charged_usd, created_at)
    select gen_random_uuid(), 'main', 'cook', 'job', route, 1000, 0, 0, 500, 0, usd, coalesce(usd, 0.25), now() - days * interval '1 day'
    from (values ('anthropic:old', 2.0, 0), ('anthropic:old', 3.0, 10), ('anthropic:new', null, 1)) as call (route, usd, days)`;
  await kira.ask('Hello');
  await region(page, 'By agent').getByText('main').waitFor();
  expect(await region(page, 'By model').innerText()).toMatch(/old\s+\$5\.00/);
  expect(await region(page, 'By purpose').innerText()).toMatch(/job\s+~\$5\.25/);
  const days = page.getByRole('table', { name: 'Usage by day' }).locator('tbody td:first-of-type');
  expect((await days.allTextContents()).map((text) => text.trim()).slice(-11)).toEqual(['$3.00', ...Array(9).fill('$0.00'), '$2.00']);
  await region(page, 'Cost').getByText('$0.48 a day').waitFor();
  await page.getByText('anthropic:new is an estimate').waitFor();
  expect(await region(page, 'By model').innerText()).toMatch(/new\s+~\$0\.25/);
  kira.configure({ budget: { daily_usd: 1.5 } });
  await region(page, 'Today').getByText('$1.50 used up').waitFor();
  await kira.post('/presses', { action: (await kira.ask('More')).buttons[0].action });
  await region(page, 'Today').getByText('Raised for today, from $1.50').waitFor();
  await expectSound(page);
  await page.getByLabel('Period').selectOption('7');
  await page.getByLabel('Measure').selectOption('tokens');
  await region(page, 'By agent').getByText('3,000').waitFor();
  expect(page.url()).toContain('days=7&measure=tokens');
  await page.getByLabel('Period').selectOption('Today');
  await region(page, 'By agent').getByText('1,500').waitFor();
});

test('a job is made, run, edited, paused and deleted, and a bad schedule is explained before anything is lost', async () => {
  await kira.owner.ask('Hello');
  const page = await open('/jobs', { expected: FAILED_REQUEST });
  await page.getByText('No jobs yet').waitFor();
  await button(page, 'New job').click();
  await page.getByLabel('Name').fill('Bins');
  await page.getByLabel('Action').selectOption('message');
  await page.getByRole('textbox', { name: 'Message' }).fill('Put the <bins> out');
  await page.getByLabel('Schedule').selectOption('custom');
  await page.getByLabel('Cron expression').fill('0 0 31 2 *');
  await page.getByText('can never fire').waitFor();
  await button(page, 'Create').click();
  await page.getByRole('alert').getByText('can never fire').waitFor();
  await page.getByLabel('Schedule').selectOption('weekly');
  await page.getByLabel('Time', { exact: true }).fill('20:00');
  await page.getByLabel('Thu').check();
  await page.getByText('only on Monday and Thursday').waitFor();
  await page.getByLabel('Thu').uncheck();
  await page.getByText(/At 20:00, only on Monday\. Next: Mon/).waitFor();
  await expectSound(page);
  await button(page, 'Create').click();
  await page.getByText('It has not run yet').waitFor();
  expect((await region(page, 'Next runs').innerText()).match(/Mon.*20:00/g)).toHaveLength(5);

  await button(page, 'Run now').dblclick({ delay: 100 });
  await kira.owner.sees('out');
  await region(page, 'History').locator('[data-status=completed]').waitFor();
  await expectSound(page);
  await button(page, 'Edit').click();
  expect(await page.getByLabel('Schedule').inputValue()).toBe('weekly');
  await page.getByLabel('Schedule').selectOption('interval');
  await page.getByRole('spinbutton', { name: 'Every' }).fill('2');
  await page.getByText('More options').click();
  await page.getByLabel('Output').clear();
  await button(page, 'Save').click();
  await page
    .getByRole('alert')
    .getByText(/^Output: write .*dashboard or silent/)
    .waitFor();
  await page.getByLabel('Output').fill('silent');
  await button(page, 'Save').click();
  await page.getByRole('heading', { name: 'Every 2 hours' }).waitFor();
  await button(page, 'Pause').dblclick({ delay: 100 });
  await page.getByText('None is planned').waitFor();
  expect(await kira.get('/jobs/Bins/runs')).toHaveLength(1);
  expect(await kira.sql`select task, enabled, timezone from jobs where name = 'Bins'`).toEqual([
    { task: 'Put the <bins> out', enabled: false, timezone: null },
  ]);
  await button(page, 'Delete').click();
  await button(page.getByRole('dialog'), 'Delete').click();
  await page.getByText('No jobs yet').waitFor();
});

test('a job from config.yaml appears by itself, and can be paused but not edited', async () => {
  const page = await open('/jobs');
  await page.getByText('No jobs yet').waitFor();
  kira.configure({ jobs: [{ name: 'News', schedule: '0 8 * * 1-5', task: 'Sum up', timezone: 'Pacific/Chatham' }] });
  await region(page, 'Active').getByText('At 08:00, Monday to Friday (Pacific/Chatham)').waitFor();
  await expectSound(page);
  await link(page, 'News').click();
  await button(page, 'Pause').click();
  await button(page, 'Resume').waitFor();
  expect(await button(page, 'Edit').count()).toBe(0);
});

test('agents, their bindings and skills follow the files, and a fault in one is shown', async () => {
  const page = await open('/agents');
  await page.getByRole('article', { name: 'main' }).waitFor();
  kira.configureAgent({ name: 'Cook' }, 'cook');
  kira.configure({ bindings: ['cook', 'nobody'].map((agent) => ({ match: `discord:${agent}:*`, agent })) });
  await page.getByRole('article', { name: 'Cook' }).getByText('discord:cook:*').waitFor();
  await page.getByText('there is no agents/nobody/agent.yaml').waitFor();
  await until(() => kira.read('agents/cook/SOUL.md')?.includes('You are Cook'));
  await expectSound(page);
  await link(page, 'Skills').click();
  await link(page, 'morning-brief').waitFor();
  kira.write('skills/bread/SKILL.md', '---\ndescription: Bake a loaf\n---\n# Knead');
  kira.write('skills/blank/SKILL.md', '');
  await page.getByText('cannot be read: it is empty').waitFor();
  await expectSound(page);
  await link(page, 'bread').click();
  await page.getByRole('heading', { name: 'Knead' }).waitFor();
});

test('a stranger waits to be let in or denied, and a guest can be removed', async () => {
  const page = await open('/agents/people');
  await page.getByText('Nobody is waiting').waitFor();
  const [first, second] = [kira.person({ id: 71, name: '<i>First</i>' }), kira.person({ id: 72, name: 'Second' })];
  for (const stranger of [first, second]) stranger.say('Hello');
  const row = ({ name }) => page.getByRole('listitem').filter({ hasText: name });
  await button(row(first), 'Let in').click();
  await first.sees('let you in');
  await button(row(first), 'Remove').waitFor();
  await expectSound(page);
  await button(row(second), 'Deny').click();
  await button(row(first), 'Remove').click();
  await button(page.getByRole('dialog'), 'Remove').click();
  await page.getByText('Nobody is waiting').waitFor();
  await expectSound(page);
  await button(region(page, 'Turned away'), 'Let in').click();
  await button(page.getByRole('dialog'), 'Let in').click();
  await second.sees('let you in');
});

test('on a phone every view is behind More, and each shows that it is loading, then why it failed, then recovers', async () => {
  const page = await open('/runs', { viewport: { width: 375, height: 700 }, expected: FAILED_REQUEST });
  const views = page.getByRole('navigation', { name: 'Views' });
  const requests = { Files: 'files', Memory: 'memory/versions', Jobs: 'jobs', Agents: 'agents', Usage: 'usage' };
  for (const [title, path] of Object.entries(requests)) {
    const failure = new AbortController();
    const failing = once(failure.signal, 'abort');
    await page.route(
      ({ pathname }) => pathname === `/api/${path}`,
      (route) => failing.then(() => route.abort()),
    );
    await button(views, 'More').click();
    await link(views, title).click();
    await page.getByRole('status', { name: /^Loading ./ }).waitFor();
    failure.abort();
    await page.getByText('Kira is out of reach').waitFor();
    await page.unrouteAll();
    await button(page, 'Try again').click();
    await page.locator('main :is(li, article, .card, .empty:not([role=alert] *))').first().waitFor();
  }
  await button(views, 'More').click();
  await link(views, 'Usage').click();
  await link(views, 'Usage').waitFor({ state: 'hidden' });
});

test('a second click or tap does not reach the button that has slid under the pointer', async () => {
  await kira.sql`insert into grants (grantee, tool, pattern) select 'agent:main', 'host', name || '.example' from unnest(array['a', 'b', 'c', 'd']) as name`;
  const page = await open('/activity', { hasTouch: true });
  // The page's time stands still, except for the moment that the list needs to follow a change.
  await button(page, 'Revoke').first().scrollIntoViewIfNeeded();
  await page.clock.install();
  await page.clock.pauseAt(Date.now() + 10_000);
  const revokes = [];
  page.on('request', (request) => request.method() === 'DELETE' && revokes.push(request.url()));
  for (const [index, press] of [(x, y) => page.mouse.click(x, y), (x, y) => page.touchscreen.tap(x, y)].entries()) {
    const { x, y } = await button(page, 'Revoke').first().boundingBox();
    await press(x + 10, y + 10);
    await until(async () => (await kira.get('/grants')).length === 3 - index);
    await until(() => page.clock.runFor(10).then(async () => (await button(page, 'Revoke').count()) === 3 - index));
    await press(x + 10, y + 10);
    await page.clock.runFor(1000);
    expect(revokes).toHaveLength(index + 1);
  }
});
