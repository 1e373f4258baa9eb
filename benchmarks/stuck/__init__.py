"""Whether a real Spark job that hangs or dies gets its true cause, and a healthy one nothing."""
