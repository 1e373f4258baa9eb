"""The routes that only a Jupyter server has, each beside the Structs that only it uses."""
