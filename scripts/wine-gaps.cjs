// Loaded first by Node.js under Wine. It makes up for two things that Windows does and Wine does not.
const fs = require('node:fs');
const { syncBuiltinESMExports } = require('node:module');

const { watch, realpathSync } = fs;
const { native } = realpathSync;
const MAX_PATH = 260;

// Wine reports on a subfolder only once that has been made or opened under the watch.
fs.watch = (path, options, listener) => {
  const watcher = watch(path, options, listener);
  if (options?.recursive) fs.readdirSync(path, { recursive: true });
  return watcher;
};
realpathSync.native = (path) => (path.length < MAX_PATH ? native(path) : realpathSync(path));
syncBuiltinESMExports();
