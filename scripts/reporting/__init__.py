"""Turns results of deltaleaf-bench into an HTML page, SVG figures and CSV."""
