"""This package holds the HTTP parts that belong to no feature: guards, status, metrics and docs."""
