"""The registered Models, and the parts that their configs choose."""
