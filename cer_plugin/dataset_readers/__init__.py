"""The registered DatasetReaders. They stream, shard across workers, and never add rows."""
