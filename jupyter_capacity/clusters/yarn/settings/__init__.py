"""The settings that decide a job's fate and that the scheduler's reply leaves out."""
