// What the list of MCP servers and a server's page share.
import type { ServerState } from '../../core/mcp/catalog.ts';
import { post, url } from '../lib/api.ts';

export const BADGES: Record<ServerState, { text: string; tone: 'plain' | 'good' | 'warn' | 'bad' }> = {
  connecting: { text: 'Connecting', tone: 'plain' },
  ready: { text: 'Connected', tone: 'good' },
  sign_in: { text: 'Needs a sign-in', tone: 'warn' },
  failed: { text: 'Failing', tone: 'bad' },
  disabled: { text: 'Disabled', tone: 'plain' },
};

/** Leaves the dashboard for the server's own page. */
export async function signIn(name: string): Promise<void> {
  location.assign((await post<{ url: string }>(url`/mcp/servers/${name}/login`)).url);
}
