title: A rejected reply goes to a team instead
description: Nothing is sent to the customer.
variables: { ticket: T-1042 }
steps:
  - send: Please answer this ticket.
  - decide: { to: pass-on }
  - succeeded: true
  - calledTool: { name: helpdesk__assignTicket }
