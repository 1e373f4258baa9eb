"""Reaching the active ResourceManager: addresses, authentication, deadlines and failover."""
