"""The routes that run where admission does, each beside the Structs that only it uses."""
