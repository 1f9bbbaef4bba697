title: A recall and a short history are a high risk
description: The score comes from the skill's script, and the report gets past the rubric.
variables: { supplier: Notional Berry Growers, annual_spend: 80000 }
steps:
  - send: Screen this supplier.
  - succeeded: true
  - reachedState: done
  - calledTool: { name: archmax_run, input: { file_path: '/score\.js$/' } }
  - variables: { expect: { risk: high, report: scratchpad/risk-report.md } }
  - reply: { includes: '/high/i' }
