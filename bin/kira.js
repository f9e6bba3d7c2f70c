#!/usr/bin/env -S MALLOC_ARENA_MAX=2 node --max-semi-space-size=4
// Left alone, V8 grows its young generation to 48 MB in each of the two threads, and Kira is no quicker for it.
// glibc would also hold a pool of memory for each of some twenty threads.
import { existsSync } from 'node:fs';

// A checkout has the build script, and brings its build up to date first. An installed package comes built.
const builder = new URL('../scripts/stale.js', import.meta.url);
if (existsSync(builder)) (await import(builder)).buildIfStale();
await import('../dist/server/main.js');
