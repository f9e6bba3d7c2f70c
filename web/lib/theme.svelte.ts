// The theme follows the system's until the owner picks the other one.
import { MediaQuery } from 'svelte/reactivity';
import { readSaved, save } from './saved.ts';

const prefersDark = new MediaQuery('prefers-color-scheme: dark');
let chosen = $state('');

function choose(theme: string): void {
  chosen = theme;
  document.documentElement.dataset.theme = theme;
}

choose(readSaved('theme'));

export const isDark = (): boolean => (chosen ? chosen === 'dark' : prefersDark.current);

export function switchTheme(): void {
  const wantsDark = !isDark();
  choose(wantsDark === prefersDark.current ? '' : wantsDark ? 'dark' : 'light');
  save('theme', chosen);
}
