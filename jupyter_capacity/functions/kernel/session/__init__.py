"""The check under a live Spark session, whose executors answer where they can."""
