"""The function check, beside Ray's `inspect_serializability` and `cloudpickle.dumps`."""
