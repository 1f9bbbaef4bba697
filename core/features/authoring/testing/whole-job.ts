const block = (name, text) => `\`\`\`${name}\n${text}\n\`\`\``;

const workflow = (more) => `title: Tally
instructions: Count, and save the total.
runtime: { version: '3' }
skills: { allow_always: [] }
mounts: { allow_always: [] }
states:
  count:
    type: code
    script: scripts/count.js
    triggers: { manual: null }${more}
    transitions: [{ to: review, description: Counted }]
  review:
    type: human
    instructions: Is the total right?
    transitions: [{ to: save, type: approve, description: Save it }]
  save:
    type: code
    script: scripts/save.js
    mounts: { allow: [{ mount: out, access: read_write }] }`;

const config = (cron) => `[mounts.out]
path = "out"
writable = true

[schedules.nightly]
workflow = "tally"
cron = "${cron}"

[[guarantees]]
workflow = "tally"
writes = "out/**"
after = "review"`;

const testCase = (state) =>
  `title: It asks first\ndescription: Nothing is saved unasked.\nsteps:\n  - send: Go.\n  - parked: { state: ${state} }`;

/** A model's replies: a draft with a fault in every file, and its repair. */
export const WHOLE_JOB = [
  [
    'Two scripts count and save, with your approval in between.',
    block('yaml workflow.yaml', workflow('\n    on_error: save')),
    block(
      'js scripts/count.js',
      "export default ({ tools }) => tools.archmax_advance({ to: 'review', reason: 'Three.' });",
    ),
    block('js ../other/scripts/save.js', ''),
    block('yaml tests/asks.test.yaml', testCase('reveiw')),
    block('toml signalbox.toml', config('nightly')),
  ],
  [
    block('yaml', workflow('')),
    block(
      'js scripts/save.js',
      "export default ({ tools }) => tools.writeFile({ file_path: 'out/total.txt', content: '3' });",
    ),
    block('yaml tests/asks.test.yaml', testCase('review')),
    block('toml', config('0 2 * * *')),
  ],
].map((parts) => parts.join('\n\n'));
