// Prints one digest of the files at or under the given paths, for an Artifact that spans several folders.
import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, statSync } from 'node:fs';

const sum = createHash('sha256');

function add(path) {
  if (statSync(path).isDirectory()) for (const name of readdirSync(path).sort()) add(`${path}/${name}`);
  else sum.update(`${path}\0`).update(createHash('sha256').update(readFileSync(path)).digest());
}

process.argv.slice(2).forEach(add);
console.log(sum.digest('hex'));
