<!-- Takes files that are chosen, or dropped anywhere on the page. It shows nothing itself. -->
<script lang="ts">
  interface Props {
    /** Whether files are being dragged over the page. */
    isDragging: boolean;
    onfiles(files: File[]): void;
    onrefuse(problem: string): void;
  }

  let { isDragging = $bindable(), onfiles, onrefuse }: Props = $props();
  let input: HTMLInputElement;

  export const choose = (): void => input.click();

  function onchange(): void {
    onfiles([...(input.files ?? [])]);
    input.value = '';
  }

  function ondrag(event: DragEvent): void {
    if (!event.dataTransfer?.types.includes('Files')) return;
    event.preventDefault();
    isDragging = event.type === 'dragover';
    if (event.type !== 'drop') return;
    if ([...event.dataTransfer.items].some((item) => item.webkitGetAsEntry()?.isDirectory))
      onrefuse('A folder cannot be uploaded. Drop the files that are in it.');
    else onfiles([...event.dataTransfer.files]);
  }
</script>

<svelte:window ondragover={ondrag} ondragleave={ondrag} ondrop={ondrag} />

<input type="file" multiple hidden bind:this={input} {onchange}>
