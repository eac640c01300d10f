"""Getting corpora: mining, splitting and downloading. Nothing here imports torch."""
