"""The recipe of the ready model `fast`."""
