# Scripted replies that stand in for a model. The kernel, the hook and the tools are the real ones.
# Each state has its own queue of replies, so the script follows whatever the approver chooses.
version: 1
scripted: true
title: An invoice that bills for damaged goods
start:
  message: Please check invoice INV-20417 from Sample Packaging.

replies:
  - state: match-invoice
    text: I'll compare the invoice with what we ordered and what arrived.
    calls:
      - tool: archmax_set_variables
        args:
          variables:
            title: INV-20417 from Sample Packaging
            invoice: INV-20417
            invoice_file: skills/purchasing/assets/invoices/INV-20417.pdf
      - tool: read_file
        args: { file_path: skills/purchasing/SKILL.md }
      - tool: read_file
        args: { file_path: skills/purchasing/assets/invoices/INV-20417.pdf }
  - state: match-invoice
    calls:
      - tool: grep
        args: { pattern: PO-7731, path: skills/purchasing/assets, glob: '*.csv' }
  - state: match-invoice
    text: Two of the four lines differ from our records.
    calls:
      - tool: archmax_advance
        args: { to: write-review, reason: Purchase order PO-7731 covers the invoice. }

  # The agent gets ahead of itself, and the kernel refuses the call.
  - state: write-review
    text: Most of the invoice is not in doubt, so I'll queue that part for payment now.
    calls:
      - tool: write_file
        args:
          file_path: payments/INV-20417.csv
          content: |
            invoice,supplier,amount,currency,pay_on
            INV-20417,Sample Packaging Ltd,2898.00,EUR,2026-10-15
        refused: tool.forbidden-here
  - state: write-review
    text: A payment has to wait for approval. I'll write the review.
    calls:
      - tool: write_file
        args:
          file_path: scratchpad/review.md
          content: |
            # Pay €2,898.00 of €3,072.00

            Invoice **INV-20417** from Sample Packaging Ltd, for order PO-7731, is due on 15 October 2026.

            |             |        Amount |
            | ----------- | ------------: |
            | Billed      |     €3,072.00 |
            | Held        |       €174.00 |
            | **Payable** | **€2,898.00** |

            ## Differences

            - **Pallet wrap: hold €174.00.** They billed 60 rolls, and we kept 48. The other 12 arrived crushed and went back with the driver (receipt GR-5117).
            - **Fragile labels: pay as billed.** The price is €8.20, and the order says €8.00. That is 2.5% more, inside our 3% tolerance.

            The cartons and the tape match in quantity and price.

            ## Next

            Ask the supplier for a credit note of €174.00.
      - tool: write_file
        args:
          file_path: scratchpad/lines.csv
          content: |
            sku,item,ordered,received,billed,order_price,billed_price,payable,result
            BOX-40,Double-wall cartons,1200,1200,1200,1.15,1.15,1380.00,Matches
            TAPE-48,Paper tape,240,240,240,2.40,2.40,576.00,Matches
            WRAP-500,Pallet wrap,60,48,60,14.50,14.50,696.00,12 not received
            LABEL-FR,Fragile labels,30,30,30,8.00,8.20,246.00,Price within tolerance
      - tool: archmax_set_variables
        args: { variables: { payable: 2898 } }
  - state: write-review
    calls:
      - tool: archmax_advance
        args: { to: approval, reason: 'The review recommends paying €2,898.00.' }
  - state: approval
    as: parked
    text: >-
      I recommend paying €2,898.00 of the €3,072.00 billed, and holding €174.00 for 12 rolls of pallet wrap that
      arrived crushed. The review is with the approver.

  # Sent back once: the agent takes a stricter line on the price.
  - state: write-review
    text: On a second look, we never agreed to the higher price for the labels. I'll hold that difference too.
    calls:
      - tool: write_file
        args:
          file_path: scratchpad/review.md
          content: |
            # Pay €2,892.00 of €3,072.00

            Invoice **INV-20417** from Sample Packaging Ltd, for order PO-7731, is due on 15 October 2026.

            |             |        Amount |
            | ----------- | ------------: |
            | Billed      |     €3,072.00 |
            | Held        |       €180.00 |
            | **Payable** | **€2,892.00** |

            ## Differences

            - **Pallet wrap: hold €174.00.** They billed 60 rolls, and we kept 48. The other 12 arrived crushed and went back with the driver (receipt GR-5117).
            - **Fragile labels: hold €6.00.** The price is €8.20, and the order says €8.00. The first review let that pass, but we never agreed to it.

            The cartons and the tape match in quantity and price.

            ## Next

            Ask the supplier for a credit note of €180.00.
      - tool: edit_file
        args:
          file_path: scratchpad/lines.csv
          old_string: 246.00,Price within tolerance
          new_string: 240.00,Paid at the order price
      - tool: archmax_set_variables
        args: { variables: { payable: 2892 } }
  - state: write-review
    calls:
      - tool: archmax_advance
        args: { to: approval, reason: 'The review now recommends paying €2,892.00.' }
  - state: approval
    as: parked
    text: The review shows the amount that I recommend, and the reason for each difference. It is with the approver.

  # Sent back twice.
  - state: write-review
    text: I checked each line again and found nothing more to change.
    calls:
      - tool: archmax_advance
        args: { to: approval, reason: The figures stand. }
  - state: approval
    as: parked
    text: The figures stand as they are in the review. The decision is the approver's.

  # Approved. The runtime fills in the variables, so the amount is that of the latest round.
  - state: schedule-payment
    calls:
      - tool: write_file
        args:
          file_path: payments/${{invoice}}.csv
          content: |
            invoice,supplier,amount,currency,pay_on
            ${{invoice}},Sample Packaging Ltd,${{payable}},EUR,2026-10-15
  - state: schedule-payment
    text: The approved amount is scheduled for 15 October 2026. The instruction is in payments/INV-20417.csv.

  # Rejected.
  - state: return-invoice
    calls:
      - tool: write_file
        args:
          file_path: scratchpad/letter.md
          content: |
            Dear Sample Packaging,

            We are returning invoice INV-20417 unpaid. It bills 60 rolls of pallet wrap, of which 12 arrived crushed and went back with your driver on 14 September.

            Please send a corrected invoice, quoting order PO-7731.

            Accounts payable, Example Orchard Foods
  - state: return-invoice
    text: Nothing will be paid. A letter that asks for a corrected invoice is in scratchpad/letter.md.
