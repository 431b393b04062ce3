"""The report, one HTML file that needs no network, and the reliability table as a file."""
