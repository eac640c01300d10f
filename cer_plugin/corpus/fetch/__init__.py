"""Downloads public data sets into the `CER_DATA` layout."""
