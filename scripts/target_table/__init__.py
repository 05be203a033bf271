"""The performance targets: what each one runs, how it is judged, and how it is printed."""
