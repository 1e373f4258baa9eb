"""Private. The ResourceManager client and parsers; alone knows YARN's JSON."""
