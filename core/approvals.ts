// The words of a card that asks for approval, and of a grant. The chats and the dashboard share them.
import { formatDuration } from './durations.ts';
import { exactly, literally } from './fences.ts';
import { capitalised } from './text.ts';
import type { ApprovalView, GrantView } from './views/runs.ts';

export const OUTCOMES: Record<ApprovalView['status'], string> = {
  pending: 'Approval needed',
  approved: 'Approved',
  granted: 'Always allowed',
  denied: 'Denied',
  expired: 'Not answered in time, so denied',
  withdrawn: 'Withdrawn, because you sent a new message',
  cancelled: 'Cancelled, because the work was stopped',
};

/** Whether a request in this state may go ahead. */
export const isAllowed = (status: ApprovalView['status']): status is 'approved' | 'granted' =>
  status === 'approved' || status === 'granted';

/** What a grant covers, such as `the site example.com`. */
export function describeGrant({ tool, pattern, recipientName }: Pick<GrantView, 'tool' | 'pattern' | 'recipientName'>): string {
  if (tool === 'host') return `the site ${pattern}`;
  if (tool === 'recipient')
    return `messages to ${recipientName ? `"${recipientName}" on ${capitalised(pattern.split(':')[0] ?? '')}` : pattern}`;
  return pattern ? `commands that start with "${pattern}"` : `every use of "${tool}"`;
}

/** Whom a grant is for. */
export function describeGrantee({ grantee, chatName }: Pick<GrantView, 'grantee' | 'chatName'>): string {
  const [group, name, subagents] = grantee.split('/');
  const who = group === 'shared' ? `the shared chat ${chatName ? `"${chatName}"` : name}` : name === 'main' ? 'Kira' : `the agent ${name}`;
  return subagents ? `the sub-agents of ${who}` : who;
}

/** How a card stands. */
export function headlineOf(approvals: ApprovalView[]): string {
  const [only = 'pending', ...others] = new Set(approvals.map(({ status }) => status));
  return others.includes('pending') || only === 'pending' ? OUTCOMES.pending : others.length > 0 ? 'Answered one by one' : OUTCOMES[only];
}

/** What "Always allow" would cover on a card. It is empty unless that is every request. */
export const coveredByAlways = (approvals: ApprovalView[]): string =>
  approvals.every(({ wording }) => wording.always.length > 0)
    ? [...new Set(approvals.flatMap(({ wording }) => wording.always))].join(' and ')
    : '';

/** One card for the calls of one reply, in Markdown. Its first line says how it stands. */
export function cardText(approvals: ApprovalView[]): string {
  const [first] = approvals;
  if (!first) return '';
  const { who, occasion } = first.wording;
  const statuses = new Set(approvals.map(({ status }) => status));
  const isOpen = statuses.has('pending');
  const lead = `${literally(who)} ${isOpen ? 'wants' : 'asked'} to`;
  const isOne = approvals.length === 1 && first.wording.requests.length === 1;
  const reasons = new Set<string>();
  const items = approvals.flatMap(({ status, wording: { requests, purpose } }) => [
    ...requests.map(({ what, shown, why }) => {
      const title = `${isOne ? `${lead} ${literally(what)}` : `**${literally(capitalised(what))}**`}${statuses.size > 1 ? ` (${OUTCOMES[status]})` : ''}`;
      reasons.add(literally(why));
      return shown ? `${title}:\n${exactly(shown)}` : `${title}.`;
    }),
    ...(purpose ? [`The reason that it gives: "${literally(purpose)}"`] : []),
  ]);
  const covered = coveredByAlways(approvals);
  const always = covered && `Always allow covers ${literally(covered)}. `;
  return [
    `**${headlineOf(approvals)}.**`,
    !isOne && `${lead} do all of this.`,
    ...items,
    occasion && `This is for: "${literally(occasion)}"`,
    isOpen && [...reasons].join(' '),
    isOpen && `${always}Unanswered, it is denied in ${formatDuration(Math.round((first.expiresAt - first.createdAt) / 1000) * 1000)}.`,
  ]
    .filter(Boolean)
    .join('\n\n');
}
