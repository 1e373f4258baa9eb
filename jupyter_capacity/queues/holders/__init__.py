"""The applications that hold a queue's room: whose they are, and which of them are idle."""
