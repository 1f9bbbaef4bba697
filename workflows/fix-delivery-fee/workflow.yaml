# The agent changes real files in data/shop/src, and cannot move on until the Artifact "shop" is satisfied:
# its test passes, and a person has signed off. It runs with no model from tests/demo.recording.yaml.
title: Fix the delivery fee
runtime: { engine: archmax-harness, version: '2' }

instructions: |-
  You maintain the code of our web shop. The code is in shop/src. The rules and their test are in shop/spec.

  Change as little as you can. Never say that a change is done before its checks have passed.

extensions:
  hooks: [verify]

skills:
  allow_always: []

# signalbox.toml says where these are. Only one state may write, and only to the code.
mounts:
  allow_always:
    - shop/spec

states:
  read-rules:
    title: Read the rules
    summary: Find where the code differs.
    metadata: { x: 0, y: 0 }
    triggers:
      manual:
        description: Bring the delivery fee in line with the rules.
    instructions: Read shop/spec/rules.md and shop/src/delivery.mjs, and say what has to change.
    mounts:
      allow:
        - { mount: shop/src, access: read }
    transitions:
      - to: change-code
        description: You know what to check or change.

  change-code:
    title: Change the code
    summary: A test and a person judge it.
    metadata: { x: 340, y: 0 }
    instructions: >-
      Make shop/src/delivery.mjs follow the rules. When you try to leave, the test runs and then a person reviews the
      code. If either sends you back, deal with the reason and try again. After two refusals by a person, stop and say so.
    mounts:
      allow:
        - { mount: shop/src, access: read_write }
    # Results are kept by the content of the files, so the same code is never signed off twice.
    after:
      verify: shop
    budget: { maxTurns: 20 }
    transitions:
      - to: report
        description: The code follows the rules.

  report:
    title: Report
    summary: Say what customers will notice.
    metadata: { x: 680, y: 0 }
    instructions: Say in two sentences what changes for customers, and which checks passed.
