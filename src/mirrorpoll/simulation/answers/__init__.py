"""From stored replies to answers: `Responses`, their diagnostics and the exported tables."""
