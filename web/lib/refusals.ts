// Puts the API's refusals into words. The API names a field by its key, and a person knows it by the label on the screen.
import type { Fault } from '../../core/errors.ts';
import { capitalised } from '../../core/text.ts';

const shown = new Set<{ name: string; label: string }>();

/** Says that the API's field `name` is on the screen under this label. Returns the way to take that back. */
export function showField(name: string, label: string): () => void {
  const field = { name, label };
  shown.add(field);
  return () => shown.delete(field);
}

function labelOf(field: string): string {
  const key = field.replace(/\[\d+\]/g, '');
  // A fault in an agent's file has the key within that file, without the `agents.<id>.` of the field's name.
  const match = [...shown].find(({ name }) => name === key) ?? [...shown].find(({ name }) => name.endsWith(`.${key}`));
  return match?.label ?? capitalised(key.replace(/[._]|(?<=[a-z])(?=[A-Z])/g, ' ').toLowerCase());
}

function sentenceOf({ field, remedy }: Fault): string {
  const text = field ? `${labelOf(field)}: ${remedy}` : capitalised(remedy);
  return /[.!?]$/.test(text) ? text : `${text}.`;
}

export const inWords = ({ message, faults }: { message: string; faults?: Fault[] }): string =>
  faults?.length ? [...new Set(faults.map(sentenceOf))].join(' ') : message;
