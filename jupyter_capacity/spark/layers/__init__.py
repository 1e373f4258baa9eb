"""Private. The layers of Spark's settings, from the site's to the code's, and their sum."""
