# Code and a person, and no model: it works on any CSV file of yours. To try it, choose data/contacts.csv, or run
#   signalbox run clean-csv "Clean this." --file table=data/contacts.csv
title: Clean up a CSV file
runtime: { engine: archmax-harness, version: '3' }

instructions: Tidy a table without losing any of its data, and let a person decide about the doubtful rows.

# Room for the largest table that the trigger takes.
settings: { timeoutMs: 60000, memoryLimitBytes: 536870912 }

skills:
  allow_always: []
mounts:
  allow_always: []

# In contract 3 this list replaces the default tools, so the scripts can do nothing else.
tools:
  allow_always: [read_file, write_file, copy_file]

states:
  inspect:
    type: code
    title: Inspect the table
    summary: Tidy it, and flag the doubts.
    metadata: { x: 0, y: 200 }
    script: scripts/inspect.js
    triggers:
      manual:
        description: Tidy a CSV file, and flag the rows that look wrong.
        # The form that starts a session is built from this, and the runtime checks it before anything runs.
        requires:
          - name: table
            type: file
            accept: [.csv, .tsv, .txt]
            maxSize: 2MB
            description: A table with a header row, as a spreadsheet saves it.
    transitions:
      - to: review
        description: Some rows are flagged.
      - to: save-all
        description: No row is flagged.

  review:
    type: human
    title: Review the flags
    summary: A person decides what to keep.
    metadata: { x: 340, y: 200 }
    instructions: Some rows look wrong. Choose whether the clean copy keeps them. Your own file is never changed.
    evidence: [scratchpad/report.md, scratchpad/flagged.csv]
    transitions:
      - to: save-all
        description: Keep every row
      - to: save-unflagged
        description: Leave the flagged rows out

  # One script serves both ends. It is told which state it runs in.
  save-all:
    type: code
    title: Save every row
    summary: Write clean.csv.
    metadata: { x: 340, y: 0 }
    script: scripts/save.js

  save-unflagged:
    type: code
    title: Save the good rows
    summary: Write a shorter clean.csv.
    metadata: { x: 340, y: 400 }
    script: scripts/save.js
