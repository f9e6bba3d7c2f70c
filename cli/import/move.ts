// The parts of an import share this state: the source, the destination, what earlier imports brought, and the report.
import { renameSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { z } from 'zod';
import { codeOf, messageOf, UserError } from '../../core/errors.ts';
import { clip, oneLine } from '../../core/text.ts';
import type { Variables } from '../../features/settings/environment.ts';
import type { Home } from '../../features/settings/home.ts';
import { type Database, isOutage } from '../../store/db.ts';
import { isWithin, readText, type Source } from './source.ts';
import { jsonOf } from './values.ts';

interface Report {
  imported: string[];
  /** How many things Kira has already. */
  present: number;
  /** What was left out, by reason. */
  leftOut: Map<string, string[]>;
  next: Set<string>;
  hasFaults: boolean;
}

const ledgerSchema = z.record(z.string(), z.string());

export interface Move {
  source: Source;
  home: Home;
  /** These are Kira's own variables. */
  variables: Variables;
  /** The database is absent only in a dry run. */
  db: Database | undefined;
  isDry: boolean;
  withSecrets: boolean;
  /** The secrets that the source is known to hold. */
  secrets: string[];
  /** The ledger lists what imports have brought, with a fingerprint for each file. It shows what the user has deleted since. */
  ledger: Record<string, string>;
  report: Report;
}

const ledgerPath = (home: Home): string => join(home.state, 'imported.json');
export const readLedger = (home: Home): Move['ledger'] => ledgerSchema.catch({}).parse(jsonOf(readText(ledgerPath(home))));

/** The write is synchronous, so that it can also run as the process ends on Ctrl-C. */
export function saveLedger({ home, ledger }: Move): void {
  writeFileSync(`${ledgerPath(home)}.new`, JSON.stringify(ledger), { mode: 0o600 });
  renameSync(`${ledgerPath(home)}.new`, ledgerPath(home));
}

export const REMOVED = 'It was imported before, and has since been removed from Kira';
export const NOT_ASKED = 'Secrets are copied only with --secrets';

export const shown = ({ source }: Move, path: string): string => (isWithin(source.root, path) ? relative(source.root, path) : path);

export function leaveOut({ report }: Move, what: string | string[], why: string): void {
  const known = report.leftOut.get(why) ?? [];
  for (const name of [what].flat()) known.push(name);
  if (known.length > 0) report.leftOut.set(why, known);
}

/** Says whether to import a thing. It is skipped if Kira has it, or if the user has removed it since an earlier import. */
export function isWanted(move: Move, key: string, what: string, isPresent: boolean): boolean {
  if (isPresent) move.report.present += 1;
  else if (key in move.ledger) leaveOut(move, what, REMOVED);
  return !isPresent && !(key in move.ledger);
}

export function record({ ledger, report }: Move, key: string, what: string): void {
  ledger[key] = '';
  report.imported.push(what);
}

/** One thing that cannot be read or written must not hold up the rest. */
export async function attempt<T>(move: Move, what: string, work: () => T | Promise<T>): Promise<T | undefined> {
  try {
    return await work();
  } catch (error) {
    if (isOutage(error)) throw new UserError(`Postgres went away (${codeOf(error)}). Import again to finish.`);
    leaveOut(move, what, `It failed: ${messageOf(error)}`);
    move.report.hasFaults = true;
    return undefined;
  }
}

export function reportText({ report: { imported, present, leftOut, next }, isDry }: Move): string {
  const item = (text: string): string => clip(oneLine(text), 400);
  const section = (title: string, lines: string[]): string[] =>
    lines.length > 0 ? [[title, ...lines.map((line) => `  ${line}`)].join('\n')] : [];
  const omissions = [...leftOut].flatMap(([why, names]) => [`${item(why)}:`, ...[...new Set(names)].map((name) => `  ${item(name)}`)]);
  return [
    ...section(isDry ? 'Would import' : 'Imported', imported.map(item)),
    ...(imported.length === 0 ? ['There is nothing new to import.'] : []),
    ...(present > 0 ? [`Already in Kira: ${present}`] : []),
    ...section('Left out', omissions),
    ...section('Next', [...next].map(oneLine)),
  ].join('\n\n');
}
