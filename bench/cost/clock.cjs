// Shows the process the benchmark's time, which runs far ahead of the real one.
const { readFileSync } = require('node:fs');
const real = Date.now;
const started = real();
Date.now = () => Number(readFileSync(process.env.BENCH_CLOCK_FILE, 'utf8')) + (real() - started);
