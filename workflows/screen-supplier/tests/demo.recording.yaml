version: 1
scripted: true
title: A young supplier with a recall
start:
  message: Screen this supplier.
  variables: { supplier: Notional Berry Growers, annual_spend: 80000 }

replies:
  - state: score
    calls:
      - tool: archmax_set_variables
        args: { variables: { title: 'Screen ${{supplier}}' } }
      - tool: archmax_run
        args: { file_path: skills/supplier-checks/scripts/score.js }
  - state: score
    calls:
      - tool: archmax_set_variables
        args: { variables: { risk: high } }
      - tool: archmax_advance
        args: { to: write-report, reason: The supplier scores 4 points. }

  - state: write-report
    calls:
      - tool: write_file
        args:
          file_path: scratchpad/risk-report.md
          content: |
            # Notional Berry Growers: high risk

            They score **4 points**, and 3 is high.

            | Finding                                     | Points |
            | ------------------------------------------- | -----: |
            | A product recall in the last five years     |      2 |
            | Trading for only two years                  |      1 |
            | Cover of €250,000 against our €80,000 spend |      1 |
      - tool: archmax_set_variables
        args: { variables: { report: scratchpad/risk-report.md } }
      # The rubric refuses the first attempt.
      - tool: archmax_advance
        args: { to: done, reason: The report is written. }
        refused: hook.rubric
  - state: write-report
    as: rubric
    calls:
      - tool: submit_verdict
        args: { verdict: correct, reason: The report does not say what would lower the risk. }
  - state: write-report
    calls:
      - tool: edit_file
        args:
          file_path: scratchpad/risk-report.md
          old_string: and 3 is high.
          new_string: and 3 is high. Cover of €400,000 would remove one point, and another year of trading a second.
      - tool: archmax_advance
        args: { to: done, reason: The report now says what would lower the risk. }
  - state: write-report
    as: rubric
    calls:
      - tool: submit_verdict
        args: { verdict: ok, reason: 'The risk, the findings and the remedies are all there.' }

  - state: done
    text: Notional Berry Growers is a high risk, mainly because of a recent product recall.
