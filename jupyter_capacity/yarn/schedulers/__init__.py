"""One parser per scheduler, from its reply to a snapshot."""
