"""A ResourceManager imitated in this process."""
