<!-- Writes in a task's thread. -->
<script lang="ts">
  import type { TaskView } from '../../core/views/runs.ts';
  import { post } from '../lib/api.ts';
  import { Attempt } from '../lib/attempt.svelte.ts';
  import Button from '../ui/Button.svelte';
  import Field from '../ui/Field.svelte';
  import Problem from '../ui/Problem.svelte';

  const { task }: { task: TaskView } = $props();
  const attempt = new Attempt();
  let text = $state('');
  /** The run that the last message waits behind. */
  let behind: string | null | undefined = $state();

  async function send(): Promise<void> {
    const busyWith = task.status === 'running' ? task.runId : undefined;
    await post('/messages', { sessionId: task.sessionId, text });
    behind = busyWith;
    text = '';
  }

  function onsubmit(event: SubmitEvent): void {
    event.preventDefault();
    void attempt.run(send);
  }
</script>

<form {onsubmit}>
  <Field label="Continue this task"><textarea rows="2" required bind:value={text}></textarea></Field>
  <Problem text={attempt.problem} />
  <div class="actions">
    <Button variant="primary" type="submit">Send</Button>
    <span class="muted" role="status"
      >{task.status === 'running' && behind === task.runId ? 'Sent. It comes after the work in hand.' : ''}</span
    >
  </div>
</form>

<style>
  form {
    display: grid;
    gap: 8px;
    max-width: calc(var(--column) + 2 * var(--gutter));
    padding: 14px var(--gutter);
  }
</style>
