"""What YARN would do with a request, by its own limits. No I/O."""
