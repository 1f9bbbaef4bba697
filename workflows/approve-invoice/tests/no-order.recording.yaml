version: 1
scripted: true
title: An invoice for something that no one ordered
start:
  message: Please check invoice INV-00931.

replies:
  - state: match-invoice
    calls:
      - tool: archmax_set_variables
        args: { variables: { title: INV-00931 from Imaginary Business Directory, invoice: INV-00931 } }
      - tool: read_file
        args: { file_path: skills/purchasing/assets/invoices/INV-00931.json }
      - tool: read_file
        args: { file_path: skills/purchasing/assets/purchase-orders.csv }
  - state: match-invoice
    calls:
      - tool: archmax_advance
        args: { to: return-invoice, reason: 'The invoice names no order, and we have none with this supplier.' }
  - state: return-invoice
    calls:
      - tool: write_file
        args:
          file_path: scratchpad/letter.md
          content: |
            Dear Imaginary Business Directory,

            We are returning invoice INV-00931 unpaid, because we have no record of ordering a listing. If you hold a purchase order from us, please send its number.

            Accounts payable, Example Orchard Foods
  - state: return-invoice
    text: We never ordered this listing, so nothing will be paid. A letter to the sender is in scratchpad/letter.md.
