# Run it with: signalbox test approve-invoice --replay
# It has no recording of its own, so it plays demo.recording.yaml.
title: An approved invoice is paid, less the damaged goods
description: Twelve rolls of wrap never arrived. The review holds their price, and the payment follows the approval.
steps:
  - send: Please check invoice INV-20417 from Sample Packaging.
  - parked: { channel: decision, state: approval }
  - variables: { expect: { invoice: INV-20417, payable: 2898 } }

  - decide: { to: schedule-payment }
  - succeeded: true
  - calledTool: { name: write_file, input: { file_path: '/^payments\//' } }
  - reply: { includes: '/15 October|October 15|2026-10-15/' }
