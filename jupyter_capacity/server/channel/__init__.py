"""The channel to a kernel: the server calls `kernel/hook/` over it, and answers its questions."""
