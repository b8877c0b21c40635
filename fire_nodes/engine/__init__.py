"""The Spark session, the plan and the run."""
