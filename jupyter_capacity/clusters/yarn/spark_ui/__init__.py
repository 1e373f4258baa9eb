"""A running Spark application's own figures, through YARN's web proxy. Everything here blocks."""
