// Checks a channel by writing to the owner: a message, an edit of it and a file.
import { randomBytes } from 'node:crypto';
import { type Channel, SendError, type SendOptions } from '../../channels/channel.ts';
import { channelName, directAddress, type Outgoing } from '../../core/message.ts';
import { pause } from '../../core/time.ts';
import type { CheckResult } from '../../core/views/health.ts';
import { runCheck } from './doctor.ts';

const TIMEOUT_MS = 20_000;
const FILE = { name: 'kira-doctor.txt', bytes: Buffer.from('Kira can send you files.\n') };

export async function checkChannelLive(channel: Channel, owner: string | undefined): Promise<CheckResult[]> {
  const name = channelName(channel);
  if (!owner)
    return [{ name, status: 'warning', detail: 'It has no owner to write to yet. Start Kira, pair with the bot, and run this again.' }];
  const address = directAddress(channel, owner);

  async function send(content: Outgoing, options: Partial<SendOptions> = {}): Promise<string> {
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    const nonce = randomBytes(12).toString('hex');
    return channel.send(address, channel.render(content)[0], { nonce, mayRepeat: false, signal, ...options }).catch((error) => {
      // A report is for others to read, and the owner's id is not.
      const hint = error instanceof SendError && error.kind === 'refused' ? ' If you have never written to the bot, do that first.' : '';
      throw error instanceof SendError ? new Error(`${error.message.replaceAll(owner ?? '', '<owner>')}.${hint}`) : error;
    });
  }
  const rest = (): Promise<unknown> => pause(channel.paceMs?.(address) ?? 1000);

  let messageId = '';
  const message = await runCheck(`${name}, message`, async () => {
    messageId = await send({ text: 'This is a test from `kira doctor --live`.' });
    return 'Sent to the owner.';
  });
  if (message.status === 'error') return [message];
  const results = [message];
  if (channel.remove)
    results.push(
      await runCheck(`${name}, edit`, async () => {
        await rest();
        const id = await send({ text: 'This is a test from `kira doctor --live`, and **the edit worked**.' }, { replace: messageId });
        return id === messageId ? 'The message was edited.' : { warning: 'The message could not be edited, so a new one was sent.' };
      }),
    );
  if (channel.maxFileBytes)
    results.push(
      await runCheck(`${name}, file`, async () => {
        await rest();
        return send({ text: 'A test file.', file: FILE.name }, { file: FILE }).then(() => 'Sent to the owner.');
      }),
    );
  return results;
}
