<!-- Starts a task for the main session, and opens it. -->
<script lang="ts">
  import { RUNTIMES } from '../../core/tasks.ts';
  import type { TaskView } from '../../core/views/runs.ts';
  import { post, url } from '../lib/api.ts';
  import { navigate } from '../lib/router.svelte.ts';
  import Dialog from '../ui/Dialog.svelte';
  import Field from '../ui/Field.svelte';

  const { onclose }: { onclose: () => void } = $props();
  let task = $state('');
  let runtime = $state('');

  async function submit(): Promise<void> {
    const { id } = await post<TaskView>('/tasks', { task, runtime: runtime || undefined });
    navigate(url`/tasks/${id}`);
  }
</script>

<Dialog title="New task" verb="Start" {submit} {onclose}>
  <Field label="What to do" hint="A task does not see your chat, so say all that it needs.">
    <textarea rows="5" required bind:value={task}></textarea>
  </Field>
  <Field label="Runtime">
    <select bind:value={runtime}>
      <option value="">The agent's default</option>
      {#each RUNTIMES as name (name)}
        <option>{name}</option>
      {/each}
    </select>
  </Field>
</Dialog>
