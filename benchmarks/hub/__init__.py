"""The service under a thousand simulated servers, beside servers that judge alone."""
