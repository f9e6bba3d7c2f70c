// The address of a skill: a git repository, or the page of a folder or a file in one.
import { unescape as decode } from 'node:querystring';
import { UserError } from '../../core/errors.ts';
import type { Git } from './git.ts';

export interface Source {
  /** What the guard judges. Nothing is sent to the host that this does not hold. */
  address: string;
  repository: URL;
  /** A branch, a tag or a commit, and then a path. Only the repository can tell where the first ends. */
  rest: string;
}

/** As GitHub, GitLab and Gitea write it. */
const PAGE = /^(\/[^/]+\/.+?)\/(?:-\/(?:tree|blob)|tree|blob|src\/(?:branch|tag|commit))\/(.+)$/;
const COMMIT = /^[\da-f]{40}$/;

export function parseSource(given: string): Source {
  const text = given
    .trim()
    .replace(/^git@([\w.-]+):/, 'https://$1/')
    .replace(/^(?=[\w-]+(\.[\w-]+)+\/)/, 'https://');
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !/^https?:$/.test(url.protocol))
    throw new UserError('give the web address of a git repository, such as https://github.com/owner/repository.');
  if (url.username || url.password) throw new UserError('an address with a login in it cannot be used. Only public repositories can.');
  const path = url.pathname.replace(/\/+$/, '');
  const [, repository = path, rest = ''] = path.match(PAGE) ?? [];
  return { address: url.origin + path, repository: new URL(url.origin + repository), rest: decode(rest).replace(/\/skill\.md$/i, '') };
}

/** The commit that the address stands for now, and the folder that it names in that. */
export async function locate(git: Git, { repository, rest }: Source): Promise<{ commit: string; folder: string }> {
  const [first = '', ...others] = rest.split('/');
  if (COMMIT.test(first)) return { commit: first, folder: others.join('/') };
  const lines = String(await git('ls-remote', repository.href, 'HEAD', 'refs/heads/*', 'refs/tags/*')).matchAll(/^([\da-f]{40})\t(.+)$/gm);
  // An annotated tag is listed twice, the second time with its commit.
  const commits = new Map([...lines].map(([, commit = '', ref = '']) => [ref.replace(/^refs\/\w+\/|\^\{\}$/g, ''), commit]));
  const wanted = rest || 'HEAD';
  const [ref = ''] = [...commits.keys()].filter((name) => `${wanted}/`.startsWith(`${name}/`)).sort((a, b) => b.length - a.length);
  const commit = commits.get(ref);
  if (!commit) throw new UserError(rest ? `the repository has no branch or tag "${first}".` : 'the repository is empty.');
  return { commit, folder: wanted.slice(ref.length + 1) };
}
