"""Admission as a Hub user's server reaches it: in the service, or without it while it is down."""
