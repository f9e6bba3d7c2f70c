// Counts the wrong tokens and cookies from each address. A script that repeats one stale token is not guessing, and counts once.
import { createHash } from 'node:crypto';
import { ipKeyGenerator } from 'express-rate-limit';
import { MINUTE } from '../core/time.ts';

const MAX_GUESSES = 10;
const WINDOW_MS = 5 * MINUTE;

export interface Guesses {
  isBlocked(ip: string): boolean;
  add(ip: string, guess: string): void;
}

export function countGuesses(): Guesses {
  const byNetwork = new Map<string, Set<string>>();
  let windowEnd = 0;
  function guessesFrom(ip: string): Set<string> {
    if (Date.now() >= windowEnd) byNetwork.clear();
    return byNetwork.get(ipKeyGenerator(ip)) ?? new Set();
  }
  return {
    isBlocked: (ip) => guessesFrom(ip).size >= MAX_GUESSES,
    add(ip, guess) {
      const guesses = guessesFrom(ip);
      if (byNetwork.size === 0) windowEnd = Date.now() + WINDOW_MS;
      byNetwork.set(ipKeyGenerator(ip), guesses.add(createHash('sha256').update(guess).digest('base64')));
    },
  };
}
