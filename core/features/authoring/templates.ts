/** A starting point for a new workflow. Each validates with no error or warning, whatever skills and mounts the workspace has. */
export interface Template {
  id: string;
  title: string;
  description: string;
  /** By path in the workflow's folder. */
  files: Record<string, string>;
}

const HEAD = `title: Untitled
runtime:
  engine: archmax-harness
  version: "2"
skills:
  allow_always: []
mounts:
  allow_always: []
`;

const BLANK = `${HEAD}instructions: Be brief and accurate. Keep working files under scratchpad/.

states:
  start:
    triggers:
      manual:
    instructions: Do what the person asks.
    metadata: { x: 0, y: 0 }
`;

const APPROVAL = `${HEAD}instructions: Write plainly. Nothing counts as final until a person has approved it.

states:
  draft:
    title: Draft
    triggers:
      manual:
    instructions: >-
      Write what the person asks for to scratchpad/draft.md. If a reviewer sent it back,
      revise the draft to meet their comment.
    transitions:
      - to: review
        description: The draft is written and ready to be read.
    metadata: { x: 160, y: 0 }

  review:
    type: human
    title: Review
    instructions: Read the draft and decide whether it can be used.
    evidence: [scratchpad/draft.md]
    transitions:
      - to: approved
        description: Approve the draft
        type: approve
      - to: draft
        description: Ask for changes
        type: refine
      - to: dropped
        description: Drop it
        type: reject
    metadata: { x: 160, y: 220 }

  approved:
    title: Approved
    instructions: Reply with the approved text, unchanged.
    metadata: { x: 0, y: 440 }

  dropped:
    title: Dropped
    instructions: Tell the person that the draft was dropped, and pass on the reviewer's comment.
    metadata: { x: 320, y: 440 }
`;

const TRIAGE = `${HEAD}instructions: You handle incoming requests. Never promise what you have not done.

states:
  sort:
    title: Sort the request
    triggers:
      manual:
    instructions: Read the request, sum it up in scratchpad/summary.md, and choose who should take it.
    budget: { maxTurns: 6 }
    on_error: escalate
    transitions:
      - to: answer
        description: It is a question that you can answer in full.
      - to: escalate
        description: It is a complaint, involves money, or is unclear.
    metadata: { x: 160, y: 0 }

  answer:
    title: Answer
    instructions: Answer in a few sentences, following any comment from the reviewer.
    metadata: { x: 0, y: 440 }

  escalate:
    type: human
    title: Ask a person
    instructions: Decide who answers this request.
    evidence: [scratchpad/summary.md]
    transitions:
      - to: answer
        description: Let the agent answer
        type: approve
      - to: handed-over
        description: I will handle it
    metadata: { x: 320, y: 220 }

  handed-over:
    title: Handed over
    instructions: Tell the person that a colleague has taken over their request.
    metadata: { x: 320, y: 440 }
`;

const EXTRACTION = `${HEAD}instructions: Copy facts from the document exactly. Never guess a value that it does not give.

states:
  extract:
    title: Extract
    triggers:
      manual:
        description: Read an invoice and record its supplier, date and total.
        requires:
          - { name: invoice, type: file, description: The invoice to read. }
    instructions: >-
      Read the file that the invoice variable names. Write scratchpad/record.json with the
      keys supplier, date (YYYY-MM-DD) and total (a number).
    after:
      script: hooks/check-record.js
      max_iterations: 2
    on_error: unreadable
    transitions:
      - to: report
        description: The record is written.
    metadata: { x: 160, y: 0 }

  report:
    title: Report
    instructions: Reply with the supplier, date and total in one sentence.
    metadata: { x: 0, y: 220 }

  unreadable:
    title: Unreadable
    instructions: Say which values could not be read from the invoice.
    metadata: { x: 320, y: 220 }
`;

const CHECK_RECORD = `/**
 * Checks the extracted record.
 *
 * Sends the agent back until scratchpad/record.json has a supplier, a date and a total.
 */
export default defineHook(async ({ tools }) => {
  let record;
  try {
    record = JSON.parse(await tools.readFile({ file_path: "scratchpad/record.json" }));
  } catch {
    return correct("Write scratchpad/record.json as valid JSON.");
  }
  if (!record?.supplier) return correct("The record names no supplier.");
  if (!/^\\d{4}-\\d{2}-\\d{2}$/.test(record.date)) return correct("Write the date as YYYY-MM-DD.");
  if (typeof record.total !== "number") return correct("Write the total as a number.");
  return ok();
});
`;

export const TEMPLATES: readonly Template[] = [
  { id: 'blank', title: 'Blank', description: 'One state to build on.', files: { 'workflow.yaml': BLANK } },
  {
    id: 'approval',
    title: 'Draft and approve',
    description: 'The agent writes; a person approves, sends back or drops.',
    files: { 'workflow.yaml': APPROVAL },
  },
  {
    id: 'triage',
    title: 'Sort and escalate',
    description: 'Easy requests are answered; the rest go to a person.',
    files: { 'workflow.yaml': TRIAGE },
  },
  {
    id: 'extraction',
    title: 'Extract and check',
    description: 'A file becomes a record, and a hook checks it.',
    files: { 'workflow.yaml': EXTRACTION, 'hooks/check-record.js': CHECK_RECORD },
  },
];
