// Keyboard behaviour that the views share.
import type { Attachment } from 'svelte/attachments';
import { on } from 'svelte/events';

/** True for a bare key pressed outside any field. */
export const isShortcut = ({ target, metaKey, ctrlKey, altKey }: KeyboardEvent): boolean =>
  !(metaKey || ctrlKey || altKey || (target instanceof Element && target.matches('input, textarea, select, [contenteditable]')));

/** Pressing `/` anywhere goes to this field. */
export const slashKey: Attachment<HTMLInputElement> = (field) =>
  on(window, 'keydown', (event) => {
    if (event.key !== '/' || !isShortcut(event)) return;
    event.preventDefault();
    field.select();
  });

const MOVES: Record<string, number> = { ArrowDown: 1, j: 1, ArrowUp: -1, k: -1 };

/** Moves the focus between the elements marked `data-row`. */
export const arrowKeys: Attachment<HTMLElement> = (list) =>
  on(list, 'keydown', (event) => {
    const move = MOVES[event.key];
    const rows: Element[] = [...list.querySelectorAll('[data-row]')];
    const index = document.activeElement ? rows.indexOf(document.activeElement) : -1;
    const next = move && index >= 0 && isShortcut(event) && rows[index + move];
    if (!(next instanceof HTMLElement)) return;
    event.preventDefault();
    next.focus();
  });
