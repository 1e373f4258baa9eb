"""The policy's store and routes, and the record of decisions and changes."""
