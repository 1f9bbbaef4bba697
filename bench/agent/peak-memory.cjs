// Loaded with --require into every contender, to report its peak memory in the same way.
process.on('exit', () => require('node:fs').writeSync(2, `\npeak-kb ${process.resourceUsage().maxRSS}\n`));
