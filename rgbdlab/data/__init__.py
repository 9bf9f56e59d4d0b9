"""From files and generated scenes to batches."""
