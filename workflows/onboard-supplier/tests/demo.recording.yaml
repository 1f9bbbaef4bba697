version: 1
scripted: true
title: A risky supplier that needs a decision
start:
  message: Please onboard this supplier.
  variables: { supplier: Notional Berry Growers, annual_spend: 80000 }

replies:
  - state: ask
    text: The request is in scratchpad/request.md. Deliver the event `questionnaire_returned` when the answers come.
    calls:
      - tool: archmax_set_variables
        args: { variables: { title: 'Onboard ${{supplier}}' } }
      - tool: write_file
        args:
          file_path: scratchpad/request.md
          content: |
            Dear ${{supplier}},

            Before our first order, please return the enclosed supplier questionnaire within 14 days.

            Purchasing, Example Orchard Foods
      - tool: archmax_wait
        args: { reason: The supplier has yet to return the questionnaire., until: 14d }
  - state: ask
    calls:
      - tool: archmax_advance
        args: { to: screen, reason: The questionnaire has come. }

  - state: screen
    calls:
      - tool: archmax_workflow_screen-supplier
        args: { supplier: '${{supplier}}', annual_spend: '${{annual_spend}}' }

  # A reply that names a workflow is for the sessions that this one starts.
  - workflow: screen-supplier
    state: score
    calls:
      - tool: archmax_run
        args: { file_path: skills/supplier-checks/scripts/score.js }
  - workflow: screen-supplier
    state: score
    calls:
      - tool: archmax_set_variables
        args: { variables: { risk: high } }
      - tool: archmax_advance
        args: { to: write-report, reason: The supplier scores 4 points. }
  - workflow: screen-supplier
    state: write-report
    calls:
      - tool: write_file
        args:
          file_path: scratchpad/risk-report.md
          content: |
            # Notional Berry Growers: high risk

            They would supply frozen raspberries and blackcurrants. They score **4 points**, and 3 is high.

            | Finding                                     | Points |
            | ------------------------------------------- | -----: |
            | A product recall in the last five years     |      2 |
            | Trading for only two years                  |      1 |
            | Cover of €250,000 against our €80,000 spend |      1 |

            Cover of €400,000 would remove one point, and another year of trading a second.
      - tool: archmax_set_variables
        args: { variables: { report: scratchpad/risk-report.md } }
      - tool: archmax_advance
        args: { to: done, reason: The report is written. }
  - workflow: screen-supplier
    state: write-report
    as: rubric
    calls:
      - tool: submit_verdict
        args: { verdict: ok, reason: 'The risk, the findings and the remedies are all there.' }
  - workflow: screen-supplier
    state: done
    text: Notional Berry Growers is a high risk, mainly because of a recent product recall.

  # The report came back as an attachment.
  - state: screen
    calls:
      - tool: archmax_set_variables
        args: { variables: { risk: high } }
      - tool: archmax_advance
        args: { to: decide, reason: The risk is high., evidence: [scratchpad/attachments/risk-report.md] }
  - state: decide
    as: parked
    text: The supplier is a high risk, so the head of purchasing has the report and will decide.

  - state: welcome
    calls:
      - tool: write_file
        args:
          file_path: scratchpad/welcome.md
          content: |
            Dear ${{supplier}},

            You are now one of our approved suppliers. Please quote our purchase order on every invoice.

            Purchasing, Example Orchard Foods
  - state: welcome
    text: The supplier is admitted. The letter is in scratchpad/welcome.md.

  - state: decline
    text: We are not going ahead, because the head of purchasing judged the risk too high.
