version: 1
scripted: true
title: A supplier with a low risk
start:
  message: Please onboard this supplier.
  variables: { supplier: Specimen Label Printers, annual_spend: 12000 }

replies:
  - state: ask
    text: The request is in scratchpad/request.md.
    calls:
      - tool: write_file
        args: { file_path: scratchpad/request.md, content: Please return our questionnaire within 14 days. }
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
  - state: screen
    calls:
      - tool: archmax_set_variables
        args: { variables: { risk: low } }
      - tool: archmax_advance
        args: { to: welcome, reason: The risk is low. }
  - state: welcome
    calls:
      - tool: write_file
        args: { file_path: scratchpad/welcome.md, content: Welcome. Please quote our purchase order on every invoice. }
  - state: welcome
    text: The supplier is admitted. The letter is in scratchpad/welcome.md.

  # In the case a mock answers for the screening. These replies play it when the recording runs in the app.
  - workflow: screen-supplier
    state: score
    calls:
      - tool: archmax_run
        args: { file_path: skills/supplier-checks/scripts/score.js }
      - tool: archmax_set_variables
        args: { variables: { risk: low } }
      - tool: archmax_advance
        args: { to: write-report, reason: The supplier scores no points. }
  - workflow: screen-supplier
    state: write-report
    calls:
      - tool: write_file
        args: { file_path: scratchpad/risk-report.md, content: 'Specimen Label Printers: low risk, with no findings.' }
      - tool: archmax_set_variables
        args: { variables: { report: scratchpad/risk-report.md } }
      - tool: archmax_advance
        args: { to: done, reason: The report is written. }
  - workflow: screen-supplier
    state: write-report
    as: rubric
    calls:
      - tool: submit_verdict
        args: { verdict: ok, reason: 'The risk is stated, and there are no findings.' }
  - workflow: screen-supplier
    state: done
    text: Specimen Label Printers is a low risk.
