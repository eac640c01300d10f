"""Bytes, tables and documents to text and rows, with the file and line in every error; safe outputs."""
