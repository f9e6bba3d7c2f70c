// The guard's rules. They assume that the model has been fooled, and decide only by where an action leads.
import type { Config } from '../../core/config.ts';
import { coversHost, endpointOf } from '../../core/hosts.ts';
import type { Basis } from '../../core/views/guard.ts';
import type { Action } from './actions.ts';

/** What "Always allow" stores for an action. `tool` is `host` or `recipient` for those two, and otherwise a tool's name. */
export interface Grant {
  tool: string;
  pattern: string;
}

/** All that the rules know besides the action. */
export interface Facts {
  mode: Config['guard']['mode'];
  /** False under `exec.approval: never`. */
  guardsCommands: boolean;
  allowedHosts: string[];
  grants: Grant[];
  /** The hosts that the owner typed in this conversation, or in a shared chat its people. */
  typedHosts: string[];
  /** Whole addresses that came from outside before the model had written them. */
  outsideAddresses: string[];
  /** The hosts that were approved for this call of a command. */
  approvedHosts: string[];
  /** What the job that is running was allowed when it was made. */
  job: { hosts: string[]; commandHosts: string[]; addresses: string[]; recipients: string[] };
}

export type Ruling = { verdict: 'free'; basis: Basis } | { verdict: 'ask' | 'refuse' };

/** How many messages one turn may move or mark without asking. */
export const MAX_FILED = 50;

const ASK: Ruling = { verdict: 'ask' };
const REFUSE: Ruling = { verdict: 'refuse' };
const free = (basis: Basis): Ruling => ({ verdict: 'free', basis });

const granted = ({ grants }: Facts, tool: string): string[] => grants.flatMap((grant) => (grant.tool === tool ? grant.pattern : []));

/** The strict ruling holds only under `mode: ask`. Under the other modes the action goes ahead. */
const byMode = ({ mode }: Facts, strict: Ruling): Ruling => (mode === 'ask' ? strict : free(mode === 'tell' ? 'told' : 'unguarded'));

function ofAllowedHost(host: string, facts: Facts): Ruling | undefined {
  if (coversHost(facts.allowedHosts, host)) return free('allowed');
  return coversHost(granted(facts, 'host'), host) ? free('granted') : undefined;
}

function ofFetch({ address, redirectedFrom }: Action<'fetch'>, facts: Facts): Ruling {
  const host = endpointOf(address);
  if (coversHost(facts.typedHosts, host)) return free('typed');
  if (facts.outsideAddresses.includes(address)) return free('outside');
  // What the model composed may hold the owner's data, and a redirect could pass that on.
  if (redirectedFrom && facts.outsideAddresses.includes(redirectedFrom)) return free('outside');
  if (redirectedFrom && coversHost([new URL(redirectedFrom).host], host)) return free('ordinary');
  if (facts.job.addresses.includes(address) || coversHost(facts.job.hosts, host)) return free('job');
  return ofAllowedHost(host, facts) ?? byMode(facts, ASK);
}

/** A grant names only a command's first words. With an open network, the rest of the line could send anything anywhere. */
const mayBeGranted = ({ isHeld, isDestructive }: Action<'command'>, { mode, guardsCommands }: Facts): boolean =>
  mode !== 'ask' || (!isDestructive && (isHeld || !guardsCommands));

function ofCommand(action: Action<'command'>, facts: Facts): Ruling {
  const [{ pattern, needsApproval, isHeld }, { mode, guardsCommands }] = [action, facts];
  const isUnheld = guardsCommands && !isHeld;
  if (!needsApproval && !isUnheld) return free(guardsCommands && mode === 'ask' ? 'ordinary' : 'unguarded');
  if (pattern !== null && granted(facts, 'exec').includes(pattern) && mayBeGranted(action, facts)) return free('granted');
  return needsApproval ? ASK : byMode(facts, ASK);
}

function ofHost(host: string, facts: Facts, otherwise: Ruling): Ruling {
  if (!facts.guardsCommands) return free('unguarded');
  if (coversHost(facts.job.commandHosts, host)) return free('job');
  return ofAllowedHost(host, facts) ?? (coversHost(facts.approvedHosts, host) ? free('approved') : byMode(facts, otherwise));
}

function ofMessage({ recipient: { id }, job }: Action<'message'>, facts: Facts): Ruling {
  if (granted(facts, 'recipient').includes(id)) return free('granted');
  // A job may write to its own recipient, but may not hand that right on to another job.
  return !job && facts.job.recipients.includes(id) ? free('job') : byMode(facts, ASK);
}

/** Mail asks in every mode, unless each of its recipients is always allowed. */
function ofMail({ addresses, doubt }: Action<'mail'>, facts: Facts): Ruling {
  const isGranted = addresses.length > 0 && addresses.every((address) => granted(facts, 'recipient').includes(address));
  return isGranted && !doubt ? free('granted') : ASK;
}

export function judge(action: Action, facts: Facts): Ruling {
  switch (action.kind) {
    case 'search':
      return free('ordinary');
    case 'fetch':
      return ofFetch(action, facts);
    case 'command':
      return ofCommand(action, facts);
    case 'host':
      return ofHost(action.host, facts, ASK);
    case 'connection':
      return ofHost(action.host, facts, REFUSE);
    case 'message':
      return ofMessage(action, facts);
    case 'mail':
      return ofMail(action, facts);
    case 'filing':
      return action.count > MAX_FILED ? ASK : free('ordinary');
    case 'instructions':
      return byMode(facts, action.difference === null ? REFUSE : ASK);
    case 'setting':
      return byMode(facts, ASK);
    case 'skill':
      return ASK;
    case 'configure':
      return ASK;
    case 'tool':
      if (!action.needsApproval) return free('allowed');
      return granted(facts, action.name).length > 0 ? free('granted') : ASK;
    case 'forget':
      return ASK;
  }
}

/** Empty if "Always allow" cannot cover the action. */
export function grantsFor(action: Action, facts: Facts): Grant[] {
  if (action.kind === 'fetch') return [{ tool: 'host', pattern: new URL(action.address).host.replace(/\.(?=$|:)/, '') }];
  if (action.kind === 'host') return [{ tool: 'host', pattern: action.host }];
  if (action.kind === 'message') return [{ tool: 'recipient', pattern: action.recipient.id }];
  if (action.kind === 'mail') return action.addresses.map((pattern) => ({ tool: 'recipient', pattern }));
  if (action.kind === 'tool') return [{ tool: action.name, pattern: '' }];
  return action.kind === 'command' && action.pattern !== null && mayBeGranted(action, facts)
    ? [{ tool: 'exec', pattern: action.pattern }]
    : [];
}
