"""Files to typed records, with the file and line in every error. Nothing here imports torch."""
