<!-- Text exactly as it is, in a box that scrolls. -->
<script lang="ts">
  const { text, muted = false }: { text: string; muted?: boolean } = $props();
</script>

<!-- svelte-ignore a11y_no_noninteractive_tabindex (it scrolls, so the keyboard must reach it) -->
<pre class={{ muted }} tabindex="0">{text}</pre>

<style>
  pre {
    max-height: 360px;
    padding: 8px 10px;
    overflow-y: auto;
    border: 1px solid var(--line);
    border-radius: var(--radius);
    background: var(--surface);
    overflow-wrap: anywhere;
    white-space: pre-wrap;
  }
</style>
