// Finds an account's calendars or address books, as RFC 6764 describes.
import { unescape as decode } from 'node:querystring';
import { z } from 'zod';
import { UserError } from '../../core/errors.ts';
import { clip, oneLine } from '../../core/text.ts';
import { type Dav, send } from './dav.ts';

export interface Collection {
  url: string;
  name: string;
  isWritable: boolean;
  /** Its server says that it is shared, or is someone else's. Not every server says so. */
  isShared: boolean;
}

const listOf = <Item extends z.ZodType>(item: Item) => z.preprocess((value) => [value ?? []].flat(), z.array(item)).catch([]);
const text = z.union([z.string(), z.number().transform(String), z.object({ _cdata: z.string() }).transform(({ _cdata }) => _cdata)]);
const link = z.object({ href: listOf(text) }).catch({ href: [] });
const names = z.record(z.string(), z.unknown()).catch({});

const propsSchema = z.object({
  currentUserPrincipal: link,
  owner: link,
  calendarHomeSet: link,
  addressbookHomeSet: link,
  resourcetype: names,
  displayname: text.catch(''),
  currentUserPrivilegeSet: z.object({ privilege: listOf(names) }).catch({ privilege: [] }),
  supportedCalendarComponentSet: z.object({ comp: listOf(z.object({ _attributes: z.object({ name: z.string() }) })) }).catch({ comp: [] }),
});

type Resource = z.infer<typeof propsSchema> & { url: string };

const COMMON = ['d:current-user-principal', 'd:owner', 'd:resourcetype', 'd:displayname', 'd:current-user-privilege-set'];
const SERVICES = {
  caldav: { type: 'calendar', home: 'calendarHomeSet', props: [...COMMON, 'c:calendar-home-set', 'c:supported-calendar-component-set'] },
  carddav: { type: 'addressbook', home: 'addressbookHomeSet', props: [...COMMON, 'card:addressbook-home-set'] },
} as const;

/** Empty if the address is not a DAV resource. */
async function resourcesAt(dav: Dav, url: string, depth: '0' | '1'): Promise<Resource[]> {
  const { propfind } = await import('tsdav');
  let base = url;
  const responses = await propfind({
    url,
    depth,
    props: Object.fromEntries(SERVICES[dav.service].props.map((name) => [name, {}])),
    async fetch(_url, init) {
      const headers = Object.fromEntries(new Headers(init?.headers));
      const answer = await send(dav, url, { method: 'PROPFIND', headers, body: String(init?.body) });
      base = answer.url;
      return new Response(answer.status === 207 ? answer.bytes.toString() : '', { headers: { 'content-type': 'text/xml' } });
    },
  });
  return responses.flatMap(({ href, props }) => (props ? { ...propsSchema.parse(props), url: new URL(href ?? '', base).href } : []));
}

/** The folders that hold the collections. An address that is itself a calendar or an address book stands alone. */
async function findHomes(dav: Dav): Promise<string[]> {
  const { account, service } = dav;
  const [server, { type, home }] = [account[service] ?? '', SERVICES[service]];
  for (const start of [server, new URL(`/.well-known/${service}`, server).href]) {
    const [root] = await resourcesAt(dav, start, '0');
    if (root && type in root.resourcetype) return [root.url];
    const [principal] = root?.currentUserPrincipal.href ?? [];
    const [user] =
      root && principal && root[home].href.length === 0 ? await resourcesAt(dav, new URL(principal, root.url).href, '0') : [root];
    if (user?.[home].href.length) return user[home].href.map((href) => new URL(href, user.url).href);
  }
  throw new UserError(`${new URL(server).host} does not answer as a ${service} server. Check ${service} of the account ${account.name}.`);
}

function isShared({ url, resourcetype, owner, currentUserPrincipal }: Resource): boolean {
  const [whose, who] = [owner, currentUserPrincipal].map(
    ({ href: [href] }) => href && decode(new URL(href, url).pathname).replace(/\/$/, ''),
  );
  return 'shared' in resourcetype || 'sharedOwner' in resourcetype || Boolean(whose && who && whose !== who);
}

const knownHomes = new Map<string, string[]>();

export async function collectionsOf(dav: Dav): Promise<Collection[]> {
  const { account, service } = dav;
  const key = JSON.stringify([service, account[service], account.user]);
  const homes = knownHomes.get(key) ?? (await findHomes(dav));
  // They are looked up again after any failure, since a provider may move an account.
  knownHomes.delete(key);
  const resources = (await Promise.all(homes.map((home) => resourcesAt(dav, home, '1')))).flat();
  if (resources.length === 0) throw new UserError(`the server of the account ${account.name} refused to list what it holds.`);
  knownHomes.set(key, homes);
  return resources.flatMap((resource) => {
    const {
      url,
      resourcetype,
      displayname,
      currentUserPrivilegeSet: { privilege },
      supportedCalendarComponentSet: { comp },
    } = resource;
    if (!(SERVICES[service].type in resourcetype) || (comp.length > 0 && !comp.some(({ _attributes }) => _attributes.name === 'VEVENT')))
      return [];
    const isWritable = privilege.length === 0 || privilege.some((each) => ['all', 'write', 'bind'].some((name) => name in each));
    const folder = url.replace(/\/?$/, '/');
    return {
      url: folder,
      name: clip(oneLine(displayname), 80) || (folder.split('/').at(-2) ?? ''),
      isWritable,
      isShared: isShared(resource),
    };
  });
}

/** With no name, it is the one that providers make first. */
export async function calendarToWrite(dav: Dav, wanted: string | undefined): Promise<Collection> {
  const all = (await collectionsOf(dav))
    .filter(({ isWritable }) => isWritable)
    .sort((a, b) => Number(a.isShared) - Number(b.isShared) || a.url.localeCompare(b.url));
  const isUsual = ({ url, name }: Collection): boolean =>
    /\/(default|personal|home|events)\/$/i.test(url) || /^(calendar|personal|home)$/i.test(name);
  const found = wanted
    ? all.find(({ name }) => name.toLowerCase() === wanted.trim().toLowerCase())
    : (all.find(({ name }) => name === dav.account.address) ?? all.find(isUsual) ?? all[0]);
  if (found) return found;
  const choices = all.map(({ name }) => JSON.stringify(name)).join(', ') || 'none';
  throw new UserError(`the account ${dav.account.name} has no such calendar to write to. It has: ${choices}.`, 'not_found');
}
