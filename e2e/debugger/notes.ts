import { calls } from '../support/debugging.ts';

export const TWO_STATES = `title: Notes
states:
  draft:
    instructions: Write the note to out/note.md.
    triggers: { manual: null }
    tools:
      allow:
        - { tool: write_file, paths: ['out/*.md'] }
    transitions:
      - { to: done, description: The note is written. }
  done:
    instructions: Say that it is done.
`;

export const write = (file_path, content) => calls('write_file', { file_path, content });
