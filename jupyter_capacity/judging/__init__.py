"""Private. A forecast and a policy make a verdict. No I/O, and no scheduler's rules."""
