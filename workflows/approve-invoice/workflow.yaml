# The agent matches a supplier's invoice against our records, and a person decides whether it is paid.
# It runs with no model from tests/demo.recording.yaml. With a model, try INV-88213 and INV-00931 too,
# or drop a PDF into data/incoming, which signalbox.toml watches.
title: Approve a supplier invoice
runtime: { engine: archmax-harness, version: '2' }

instructions: |-
  You check supplier invoices for accounts payable. The purchasing skill has the records and the matching rules.

  You recommend, and a person decides. Never say that an invoice is paid before they have approved it.

skills:
  allow_always: [purchasing]
mounts:
  allow_always: []

states:
  match-invoice:
    title: Match the invoice
    summary: Against order and deliveries.
    metadata: { x: 0, y: 0 }
    triggers:
      manual:
        description: Check one supplier invoice. Give its number in the message, or its file as `invoice_file`.
    instructions: >-
      Read the invoice at `invoice_file`. If that is not set, find the invoice that the message names, and set it to that
      file's path. Then read its purchase order and its goods receipts. Set `invoice` to its number.
    requires: [invoice]
    tools:
      forbid:
        - { tool: '*', paths: ['payments/**'] }
    transitions:
      - to: write-review
        description: The invoice has a purchase order.
      - to: return-invoice
        description: No purchase order covers the invoice.

  write-review:
    title: Write the review
    summary: Work out what we owe.
    metadata: { x: 340, y: 0 }
    instructions: |-
      Write two files for the approver, and set `payable` to the amount that you recommend, as a number.

      - scratchpad/review.md: the recommendation, the totals and each difference, on one screen.
      - scratchpad/lines.csv, with no commas inside values and the columns
        sku,item,ordered,received,billed,order_price,billed_price,payable,result

      If the review was sent back, deal with the approver's comment, and say what changed.
    requires: [payable, invoice_file]
    # The kernel enforces this, whatever the model tries: no payment is written before a person approves.
    tools:
      forbid:
        - { tool: '*', paths: ['payments/**'] }
    # A script checks the sums before anyone spends time on them. The agent gets two tries to put them right.
    after:
      script: hooks/check-sums.js
      max_iterations: 2
    transitions:
      - to: approval
        description: The review is written.

  approval:
    type: human
    title: Approve the payment
    summary: A person reads and decides.
    metadata: { x: 680, y: 0 }
    instructions: >-
      Check that the recommended amount is what we owe. If you send the review back, say what should change.
    evidence: [scratchpad/review.md, scratchpad/lines.csv, '${{invoice_file}}']
    transitions:
      - to: schedule-payment
        type: approve
        description: Approve the payment
      - to: write-review
        type: refine
        description: Send back for changes
      - to: return-invoice
        type: reject
        description: Reject the invoice

  schedule-payment:
    title: Schedule the payment
    summary: Write the payment instruction.
    metadata: { x: 680, y: 240 }
    instructions: >-
      Write payments/<invoice number>.csv with the columns invoice,supplier,amount,currency,pay_on. Pay `payable` on
      the due date. Then confirm it in two sentences.
    # The only file outside scratchpad/ that this state can write is this invoice's.
    tools:
      allow:
        - { tool: write_file, paths: ['payments/${{invoice}}.csv'] }

  return-invoice:
    title: Return the invoice
    summary: Draft a letter that says why.
    metadata: { x: 340, y: 240 }
    instructions: >-
      Write scratchpad/letter.md, a short and polite letter that tells the supplier why the invoice is returned unpaid.
      Then say where the letter is.
    tools:
      forbid:
        - { tool: '*', paths: ['payments/**'] }
