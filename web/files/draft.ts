// An edit that has not been saved. It stays in the browser, so that leaving the page loses nothing.
import { readSaved, save } from '../lib/saved.ts';

export interface Draft {
  text: string;
  /** Of the version that the edit began from. */
  etag: string;
}

export function readDraft(path: string): Draft | undefined {
  const [, etag, text = ''] = readSaved(`file:${path}`).match(/^(.*?)\n(.*)$/s) ?? [];
  return etag === undefined ? undefined : { etag, text };
}

export const keepDraft = (path: string, draft: Draft | undefined): void =>
  save(`file:${path}`, draft ? `${draft.etag}\n${draft.text}` : '');
