"""The YARN applications that a kernel submitted."""
