# A replayed case works on a copy of shop/src, and takes the results of verification from the recording.
title: A RED test sends the agent back to the code
description: The first attempt fails the test. The agent may not change the test, so it fixes the code.
steps:
  - send: Heavy orders are not being charged for their weight. Please fix the delivery fee.
  - blockedTool: { name: edit_file, input: { file_path: shop/spec/delivery.test.mjs } }
  - calledTool: { name: edit_file, input: { file_path: shop/src/delivery.mjs } }
  - reachedState: report
  - succeeded: true
