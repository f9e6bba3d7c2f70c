/** As `Promise.all`, but it waits for every one even after a failure, so that none outlives its caller. The first listed failure is thrown. */
export async function allToTheEnd<Work extends readonly unknown[] | []>(
  work: Work,
): Promise<{ -readonly [Index in keyof Work]: Awaited<Work[Index]> }> {
  await Promise.allSettled(work);
  return Promise.all(work);
}
