"""Named variants, whole runs and their records."""
