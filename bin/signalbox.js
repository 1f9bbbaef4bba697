#!/usr/bin/env node
// The SQLite binding crashes older versions outright, so check before loading anything.
if (Number.parseInt(process.versions.node) < 24) {
  console.error(`Signalbox needs Node.js 24 or later. This is ${process.version}.`);
  process.exit(1);
}
const { createRequire, enableCompileCache } = process.getBuiltinModule('node:module');
enableCompileCache();
createRequire(import.meta.url)('../out/main/cli.cjs');
