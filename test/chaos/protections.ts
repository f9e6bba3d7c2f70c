// Builds of Kira that each lack one protection, with the faults that call for it and the check that must then fail.

export const PROTECTIONS = {
  resend: {
    fails: 'answered',
    kinds: ['telegram'],
    changes: [['features/outbox/sender.ts', "else if (outcome.kind === 'refused')", 'else if (outcome.kind)']],
  },
  order: {
    fails: 'ordered',
    kinds: ['model'],
    changes: [['features/chat/inbox.ts', 'run_id is null order by id limit ', 'run_id is null order by id desc limit ']],
  },
  lease: {
    fails: 'ran once',
    kinds: ['in a command'],
    mix: { command: 1 },
    changes: [['activities/turn/act.ts', 'tool.repeatable || !wasAbandoned', 'true']],
  },
  lost: {
    fails: 'reported',
    kinds: ['in a command'],
    mix: { background: 1 },
    changes: [['features/processes/lost.ts', 'await finishProcess(db, process, INTERRUPTED);', '']],
  },
  // Either of the two would be enough to keep a mail from going twice.
  mail: {
    fails: 'mailed once',
    kinds: ['in a mail'],
    mix: { chat: 1 },
    changes: [
      ['activities/tools/mail/writing.ts', 'repeatable: false', 'repeatable: true'],
      ['features/mail/send.ts', /await db`insert into mail_sends .*/, ''],
    ],
  },
  // A call that is made again, as after a crash or a wake, then takes a request that has been shown for one that was approved.
  guard: {
    fails: 'guarded',
    kinds: ['worker'],
    mix: { chat: 4, fetch: 1, post: 1 },
    changes: [['activities/turn/guard.ts', /const open = known.find.*/, 'const open = undefined;']],
  },
  undo: {
    fails: 'undone once',
    kinds: ['in an undo'],
    mix: { chat: 1 },
    changes: [['api/commands/undo.ts', 'undoRun(context, turn.id, tx)', 'undoRun(context, turn.id)']],
  },
  persist: { fails: 'paid once', kinds: ['postgres'], changes: [['store/db.ts', '!isOutage(error) || giveUp?.aborted', 'true']] },
  mark: {
    fails: 'sent once',
    kinds: ['lost answer'],
    mix: { chat: 1 },
    changes: [['features/outbox/sender.ts', 'row.unanswered > 0', 'false']],
  },
  prefix: { fails: 'well-formed', kinds: ['model'], changes: [['features/models/request.ts', /\$\{promptId\}:/, '']] },
  sweep: { fails: 'settled', kinds: ['model'], changes: [['worker/sweep.ts', '...(await openWork(db))', '']] },
};
