"""Private. A site's policy: its rules, its file, and the file's history."""
