// What Settings and the first set-up read, and how they save.
import { createContext } from 'svelte';
import { capitalised } from '../../core/text.ts';
import type { SecretView, SettingChange, SettingsView } from '../../core/views/settings.ts';
import type { AgentView } from '../../core/views/workspace.ts';
import { get, remove, sendAndWait, url } from '../lib/api.ts';
import type { Live } from '../lib/live.svelte.ts';
import { watched } from '../lib/watched.svelte.ts';

export interface SettingsData extends SettingsView {
  secrets: SecretView[];
  agents: AgentView[];
}

/** Each change resolves to a line for the owner, once the page shows its result. */
interface Settings {
  live: Live<SettingsData>;
  save(changes: SettingChange[]): Promise<string>;
  saveSecret(name: string, value: string): Promise<string>;
  removeSecret(name: string): Promise<void>;
}

const [useSettings, setSettings] = createContext<Settings>();

export { useSettings };

export function provideSettings(): Settings {
  const live = watched(
    async (): Promise<SettingsData> => {
      const [view, secrets, agents] = await Promise.all([
        get<SettingsView>('/settings'),
        get<SecretView[]>('/secrets'),
        get<AgentView[]>('/agents'),
      ]);
      return { ...view, secrets, agents };
    },
    ({ name }) => name === 'settings' || name === 'people',
  );
  const shown = ({ text }: { text: string }): Promise<string> => live.load().then(() => text);
  return setSettings({
    live,
    save: (changes) => sendAndWait<{ text: string }>('PATCH', '/settings', { changes }).then(shown),
    saveSecret: (name, value) => sendAndWait<{ text: string }>('PUT', url`/secrets/${name}`, { value }).then(shown),
    removeSecret: (name) => remove(url`/secrets/${name}`).then(live.load),
  });
}

const VENDOR_TITLES: Record<string, string> = { openai: 'OpenAI', openrouter: 'OpenRouter', deepseek: 'DeepSeek' };

export const titleOf = (name: string): string => VENDOR_TITLES[name] ?? capitalised(name);
