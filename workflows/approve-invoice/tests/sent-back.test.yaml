title: A review that is sent back is revised
description: The approver refuses the higher price of the labels. The second review holds six euros more.
steps:
  - send: Please check invoice INV-20417 from Sample Packaging.
  - decide: { to: write-review, comment: We never agreed to the new price for the labels. Pay the order's price. }
  - parked: { channel: decision, state: approval }
  - trail: { to: approval, count: 2 }
  - variables: { expect: { payable: 2892 } }
