// Real Dovecot and Radicale on loopback, and an SMTP server that keeps what it is given.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { SMTPServer } from 'smtp-server';
import { familyOf, killAll, tempFolder, unusedPort } from './processes.ts';
import { getServer } from './setup/install.ts';
import { until } from './wait.ts';

export const [ADDRESS, PASSWORD] = ['me@home.example', 'made-up-mail-password'];
/** The variables for a Kira, and the start of its entry under `accounts`. */
export const ACCOUNT_ENV = { HOME_PASSWORD: PASSWORD };
export const LOGIN = { address: ADDRESS, password: 'HOME_PASSWORD' };

function isOpen(port) {
  const socket = connect(port, '127.0.0.1');
  return once(socket, 'connect')
    .then(() => true)
    .finally(() => socket.destroy());
}

async function serve(program, args, root, port) {
  const child = spawn(program, args, { cwd: root, env: { PATH: process.env.PATH, LANG: 'C.UTF-8' }, stdio: 'ignore' });
  const exited = once(child, 'exit');
  const kill = () => killAll(familyOf(child.pid));
  process.on('exit', kill);
  await until(() => isOpen(port), `${program} to listen`);
  return async () => {
    process.off('exit', kill);
    kill();
    await exited;
    rmSync(root, { recursive: true, force: true, maxRetries: 5 });
  };
}

/** Dovecot refuses to keep mail as root. Any other user runs all of it as themselves. */
function usersOf() {
  const { uid, gid, username } = userInfo();
  if (uid === 0) return { owner: 'uid=nobody gid=nogroup', rest: '' };
  const rest = `default_internal_user = ${username}\ndefault_login_user = ${username}\ndefault_internal_group = ${gid}\nfirst_valid_uid = 1\nservice anvil {\n  chroot =\n}`;
  return { owner: `uid=${uid} gid=${gid}`, rest };
}

const SPECIAL = ['Drafts', 'Sent', 'Archive', 'Trash', 'Junk'];

const dovecotSettings = (root, port, { owner, rest }, more) => `
base_dir = ${root}/run
state_dir = ${root}/state
log_path = ${root}/log
protocols = imap
listen = 127.0.0.1
ssl = no
auth_failure_delay = 0
mail_fsync = never
mail_location = maildir:${root}/mail
${rest}
passdb {
  driver = static
  args = password=${PASSWORD}
}
userdb {
  driver = static
  args = ${owner} home=${root}/mail
}
namespace inbox {
  inbox = yes
  separator = /
${SPECIAL.map((name) => `  mailbox ${name} {\n    auto = create\n    special_use = \\${name}\n  }`).join('\n')}
}
service imap-login {
  chroot =
  inet_listener imap {
    port = ${port}
  }
}
${more}
`;

/** `settings` are added to Dovecot's own. */
export async function startDovecot(settings = '') {
  const [root, port] = [tempFolder(), await unusedPort()];
  const folderOf = (name) => join(root, 'mail', name === 'INBOX' ? '' : `.${name}`);
  chmodSync(root, 0o755);
  function makeFolder(name) {
    for (const part of ['', 'new', 'cur', 'tmp']) {
      mkdirSync(join(folderOf(name), part), { recursive: true });
      chmodSync(join(folderOf(name), part), 0o777);
    }
  }
  for (const name of ['INBOX', ...SPECIAL]) makeFolder(name);
  writeFileSync(join(root, 'dovecot.conf'), dovecotSettings(root, port, usersOf(), settings));
  const filesIn = (name) =>
    ['new', 'cur'].flatMap((part) => readdirSync(join(folderOf(name), part)).map((file) => join(folderOf(name), part, file)));
  let count = 0;
  return {
    port,
    url: `imap://127.0.0.1:${port}`,
    close: await serve(await getServer('dovecot', 'dovecot-imapd'), ['-F', '-c', join(root, 'dovecot.conf')], root, port),
    makeFolder,
    folderOf,
    log: () => readFileSync(join(root, 'log'), 'utf8'),
    deliver(message, folder = 'INBOX') {
      const name = `${Math.floor(Date.now() / 1000)}.M${String(count++).padStart(6, '0')}.test`;
      writeFileSync(join(root, 'mail/tmp', name), message);
      renameSync(join(root, 'mail/tmp', name), join(folderOf(folder), 'new', name));
    },
    /** Each with its text, and its Maildir flags, such as S for seen. */
    messagesIn: (folder = 'INBOX') =>
      filesIn(folder).map((path) => ({ text: readFileSync(path, 'utf8'), flags: path.split(':2,')[1] ?? '' })),
    clear() {
      for (const path of ['INBOX', ...SPECIAL].flatMap(filesIn)) rmSync(path, { force: true });
    },
  };
}

/** `onData` may hold back or refuse the answer to a message that has been kept. It has no mailbox at nowhere.example. */
export async function startSmtp() {
  const smtp = { received: [], logins: 0, onData: async () => undefined };
  const server = new SMTPServer({
    disabledCommands: ['STARTTLS'],
    allowInsecureAuth: true,
    disableReverseLookup: true,
    closeTimeout: 1,
    onAuth({ username, password }, _session, done) {
      smtp.logins += 1;
      done(username === ADDRESS && password === PASSWORD ? null : new Error('Invalid login'), { user: username });
    },
    onRcptTo: ({ address }, _session, done) => done(address.endsWith('@nowhere.example') ? new Error('No such mailbox') : undefined),
    async onData(stream, { envelope }, done) {
      smtp.received.push({ to: envelope.rcptTo.map(({ address }) => address), text: String(await buffer(stream)) });
      smtp.onData(() => server.connections.forEach((connection) => void connection._socket.destroy())).then(() => done(), done);
    },
  }).on('error', () => undefined);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return Object.assign(smtp, {
    url: `smtp://127.0.0.1:${server.server.address().port}`,
    close: () => new Promise((resolve) => server.close(resolve)),
  });
}

/** `request` is made with the owner's login, to a path under their own folder. */
export async function startRadicale() {
  const [root, port] = [tempFolder(), await unusedPort()];
  writeFileSync(join(root, 'users'), `${ADDRESS}:${PASSWORD}\n`);
  const login = [
    '--auth-type',
    'htpasswd',
    '--auth-htpasswd-filename',
    'users',
    '--auth-htpasswd-encryption',
    'plain',
    '--auth-delay',
    '0',
  ];
  const args = ['--config', '', '--server-hosts', `127.0.0.1:${port}`, '--storage-filesystem-folder', join(root, 'dav'), ...login];
  const url = `http://127.0.0.1:${port}/`;
  return {
    url,
    close: await serve(await getServer('radicale', 'radicale'), args, root, port),
    async request(method, path, body, headers = {}) {
      const response = await fetch(`${url}${ADDRESS}/${path}`, {
        method,
        body,
        headers: { authorization: `Basic ${btoa(`${ADDRESS}:${PASSWORD}`)}`, ...headers },
      });
      if (!response.ok) throw new Error(`${method} ${path} answered ${response.status}`);
      return response.text();
    },
  };
}
