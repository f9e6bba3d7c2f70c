// The one vocabulary of states. Runs, steps, tasks, jobs, their history and background commands all take their word, icon and tone from here.
import CalendarClock from '@lucide/svelte/icons/calendar-clock';
import CircleAlert from '@lucide/svelte/icons/circle-alert';
import CircleCheck from '@lucide/svelte/icons/circle-check';
import CircleDashed from '@lucide/svelte/icons/circle-dashed';
import CirclePause from '@lucide/svelte/icons/circle-pause';
import CircleSlash from '@lucide/svelte/icons/circle-slash';
import CircleX from '@lucide/svelte/icons/circle-x';
import Hand from '@lucide/svelte/icons/hand';
import LoaderCircle from '@lucide/svelte/icons/loader-circle';
import MessageCircleQuestionMark from '@lucide/svelte/icons/message-circle-question-mark';
import RotateCw from '@lucide/svelte/icons/rotate-cw';
import type { Component } from 'svelte';
import { capitalised } from '../../core/text.ts';

interface Look {
  word: string;
  icon: Component;
  tone: 'plain' | 'accent' | 'good' | 'warn' | 'bad';
}

const STATES = {
  queued: { word: 'Queued', icon: CircleDashed, tone: 'plain' },
  running: { word: 'Running', icon: LoaderCircle, tone: 'accent' },
  retrying: { word: 'Retrying', icon: RotateCw, tone: 'warn' },
  waiting: { word: 'Waiting', icon: CirclePause, tone: 'warn' },
  pending: { word: 'Needs approval', icon: Hand, tone: 'warn' },
  asking: { word: 'Needs an answer', icon: MessageCircleQuestionMark, tone: 'warn' },
  completed: { word: 'Completed', icon: CircleCheck, tone: 'good' },
  failed: { word: 'Failed', icon: CircleX, tone: 'bad' },
  interrupted: { word: 'Interrupted', icon: CircleAlert, tone: 'warn' },
  cancelled: { word: 'Cancelled', icon: CircleSlash, tone: 'plain' },
  denied: { word: 'Denied', icon: CircleSlash, tone: 'plain' },
  expired: { word: 'Not answered', icon: CircleSlash, tone: 'plain' },
  withdrawn: { word: 'Withdrawn', icon: CircleSlash, tone: 'plain' },
  skipped: { word: 'Skipped', icon: CircleSlash, tone: 'warn' },
  missed: { word: 'Missed', icon: CircleSlash, tone: 'warn' },
  active: { word: 'Active', icon: CalendarClock, tone: 'good' },
  paused: { word: 'Paused', icon: CirclePause, tone: 'plain' },
} satisfies Record<string, Look>;

export type State = keyof typeof STATES;

/** A page may outlive an upgrade, so a state that it does not know is shown by its name. */
export const lookOf = (state: State): Look => STATES[state] ?? { word: capitalised(state), icon: CircleDashed, tone: 'plain' };

/** The properties of a `Badge` that names a state. */
export const badgeOf = (state: State): { text: string; tone: Look['tone'] } => ({ text: lookOf(state).word, tone: lookOf(state).tone });
