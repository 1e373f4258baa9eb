"""Private. What the picker shows: rows, pages of rows, and who holds a queue."""
