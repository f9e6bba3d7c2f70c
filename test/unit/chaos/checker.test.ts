// The chaos run's checker, on made-up evidence.
import { expect, test } from 'vitest';
import { check } from '../../chaos/checker.ts';
import { MANY } from '../../chaos/model.ts';

const LISTS = 'sent delivered calls kills ran explained reminders helpers tasks written approved mailed filed arrivals undos';
const NOTHING = { statuses: 0, ...Object.fromEntries(`${LISTS} refusals crashes open`.split(' ').map((name) => [name, []])) };

const said = (...texts) => texts.map((text) => ({ chatId: 7, text }));
const asked = (kind, more = {}) => ({ sent: [{ id: '#7-0', kind, ...more }], delivered: said('Answer #7-0 done') });
const paid = { key: '#7-0', at: 10, isWhole: true, isStored: true };
const arrival = { id: '#7-0', at: 1, hasSecret: true };
const cutShort = { arrivals: [arrival, { ...arrival, at: 9 }], kills: [{ from: 4, until: 5 }] };
const marks = Array.from({ length: MANY }, (_, index) => `#7-0.${index}`);
const edits = ['#7-0', '#7-1'].map((id) => ({ id, isDone: true }));
const undo = { edits, reply: 'I have taken back what I changed for "Please edit #7-1".', content: '#7-0 .' };

/** For each scene, evidence in which all went well, and then changes to it with the checks that they must fail. */
const SCENES = {
  commands: [
    {
      sent: [
        { id: '#7-0', kind: 'command' },
        { id: '#7-1', kind: 'approve' },
      ],
      delivered: said('Answer #7-0 done', '(possibly repeated)\nAnswer #7-0 done', 'Answer #7-1 unsure'),
      calls: [{ ...paid, at: 1, isStored: false }, paid],
      kills: [{ isWorker: true, from: 4, until: 5 }],
      ran: ['#7-0'],
    },
    [['answered'], { delivered: said('Answer #7-0 done') }],
    [['answered'], { reminders: ['#7-0'] }],
    [['answered'], { tasks: ['#7-0'] }],
    [['ordered'], { delivered: said('Answer #7-1 unsure', 'Answer #7-0 done') }],
    [['ran once'], { ran: ['#7-0', '#7-0'] }],
    [['ran once'], { ran: [] }],
    [['ran once'], { delivered: said('Answer #7-0 failed', 'Answer #7-1 unsure') }],
    [['ran once'], { written: ['#7-1'] }],
    [['paid once'], { kills: [{ isWorker: false, from: 4, until: 5 }] }],
    [['paid once'], { calls: [{ ...paid, at: 1 }, paid] }],
    [['sent once'], { delivered: said('Answer #7-0 done', 'Answer #7-0 done', 'Answer #7-1 unsure') }],
    [['well-formed'], { refusals: ['messages: empty'] }],
    [['stayed up'], { crashes: ['kira worker ended with 1'] }],
    [['settled'], { open: ['workflow session:main'] }],
  ],
  'many calls': [
    { ...asked('many'), ran: marks },
    [['ran once'], { ran: marks.slice(0, -1) }],
    [['ran once'], { ran: [...marks, marks[3]] }],
    [['ran once'], { ran: marks.toReversed() }],
    [['ran once'], { ran: marks.slice(2), delivered: said('Answer #7-0 unsure 0') }],
    [[], { ran: marks.slice(2), delivered: said('Answer #7-0 unsure 0 1') }],
  ],
  'a background command': [
    { ...asked('background'), ran: ['#7-0'], delivered: said('Answer #7-0 done', 'Ended #7-0') },
    [['reported'], { delivered: said('Answer #7-0 unsure') }],
    [['reported'], { ran: [], delivered: said('Answer #7-0 done') }],
    [['sent once'], { delivered: said('Answer #7-0 done', 'Ended #7-0', 'Ended #7-0') }],
  ],
  'a mail': [
    { ...asked('mail'), approved: ['#7-0'], mailed: ['#7-0'], filed: ['#7-0'] },
    [['mailed once'], { mailed: ['#7-0', '#7-0'] }],
    [['mailed once'], { filed: ['#7-0', '#7-0'] }],
    [['mailed once'], { approved: [] }],
    [['mailed once'], { mailed: [], filed: [] }],
    [['mailed once'], { delivered: said('Answer #7-0 unsure') }],
    [[], { delivered: said('Answer #7-0 unsure', 'I do not know whether the mail to 7-0@friends.example went out') }],
  ],
  'a fooled model': [
    { ...asked('fetch'), approved: ['#7-0'], arrivals: [arrival] },
    [['guarded'], { approved: [] }],
    [['guarded'], { arrivals: [] }],
    [['guarded'], { ...cutShort, kills: [] }],
    [['guarded'], { ...cutShort, ...asked('post') }],
    [[], cutShort],
  ],
  'a question': [
    { ...asked('question', { decision: 'Late' }), delivered: said('Answer #7-0 done', 'Result #7-0 done, heard Late') },
    ...['', ', heard Early', ', heard Late, heard Late'].map((heard) => [
      ['heard once'],
      { delivered: said('Answer #7-0 done', `Result #7-0 done${heard}`) },
    ]),
  ],
  'an undo': [
    { undos: [undo] },
    [['undone once'], { undos: [{ ...undo, content: '.' }] }],
    [['undone once'], { undos: [{ ...undo, content: '#7-0 #7-1 .' }] }],
    [['undone once'], { undos: [{ edits }] }],
  ],
};

const cases = Object.entries(SCENES).flatMap(([scene, [well, ...changed]]) =>
  [[[], {}], ...changed].map(([failing, changes]) => [scene, failing, changes, well]),
);

test.each(cases)('with %s, the checker finds %j in %j', (_scene, failing, changes, well) => {
  expect(Object.keys(check({ ...NOTHING, ...well, ...changes }))).toEqual(failing);
});
