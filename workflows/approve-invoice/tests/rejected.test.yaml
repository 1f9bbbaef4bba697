title: A rejected invoice goes back with a letter
description: The approver wants a corrected invoice. The session never reaches the state that can write a payment.
steps:
  - send: Please check invoice INV-20417 from Sample Packaging.
  - decide: { to: return-invoice, comment: Ask for an invoice without the damaged rolls. }
  - succeeded: true
  - trail: { to: schedule-payment, count: 0 }
  - calledTool: { name: write_file, input: { file_path: scratchpad/letter.md } }
