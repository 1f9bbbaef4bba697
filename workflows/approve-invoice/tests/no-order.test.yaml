title: An invoice with no order is returned
description: No one ordered the directory listing, so no approver is troubled with it.
steps:
  - send: Please check invoice INV-00931.
  - succeeded: true
  - reachedState: return-invoice
  - trail: { to: approval, count: 0 }
