"""The routes that need no kernel manager, each beside the Structs that only it uses."""
